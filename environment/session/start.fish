# What fish reads in an entered jail, after the user's configuration.
function _sandy_step
    LD_LIBRARY_PATH= /run/sandy-enter/enter --enter-step $argv $SANDY_SESSION
end

function sandy-reload
    _sandy_step reload fish | source
end

function _sandy_check --on-event fish_prompt
    _sandy_step check
end

function _sandy_return
    return $argv[1]
end

functions --query fish_prompt; and functions --copy fish_prompt _sandy_users_prompt
function fish_prompt
    set --local last $status
    printf '[%s] ' $SANDY_JAIL
    if functions --query _sandy_users_prompt
        _sandy_return $last
        _sandy_users_prompt
    end
end

# direnv's own hook would load .envrc a second time.
test "$SANDY_ENVIRONMENT" = direnv; and functions --erase __direnv_export_eval __direnv_export_eval_2

_sandy_step restore fish | source
