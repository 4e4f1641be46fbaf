# shellcheck shell=bash
# The start-up file of bash in an entered jail.
# shellcheck source=/dev/null
[ ! -r ~/.bashrc ] || . ~/.bashrc

_sandy_step() { LD_LIBRARY_PATH='' /run/sandy-enter/enter --enter-step "$@" "$SANDY_SESSION"; }
sandy-reload() { eval "$(_sandy_step reload sh)"; }

# It comes last, so that it also marks a prompt that another hook has just drawn up.
_sandy_prompt() {
    local status=$?
    _sandy_step check
    [[ $PS1 == *"[$SANDY_JAIL] "* ]] || PS1="[$SANDY_JAIL] $PS1"
    return $status
}
if [[ ${PROMPT_COMMAND[1]+set} ]]; then
    PROMPT_COMMAND+=(_sandy_prompt)
else
    PROMPT_COMMAND[0]=${PROMPT_COMMAND[0]-}$'\n_sandy_prompt'
fi

# direnv's own hook would load .envrc a second time.
[ "$SANDY_ENVIRONMENT" != direnv ] || _direnv_hook() { return $?; }

eval "$(_sandy_step restore sh)"
