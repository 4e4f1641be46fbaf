# The .zshrc of an entered jail.
if (( ${+_sandy_zdotdir} )); then ZDOTDIR=$_sandy_zdotdir; else unset ZDOTDIR; fi
unset _sandy_zdotdir
[[ ! -r ${ZDOTDIR:-$HOME}/.zshrc ]] || source "${ZDOTDIR:-$HOME}/.zshrc"

_sandy_step() { LD_LIBRARY_PATH='' /run/sandy-enter/enter --enter-step "$@" "$SANDY_SESSION"; }
sandy-reload() { eval "$(_sandy_step reload sh)"; }

# It comes last, so that it also marks a prompt that another hook has just drawn up.
_sandy_prompt() {
    _sandy_step check
    [[ $PS1 == *"[$SANDY_JAIL] "* ]] || PS1="[$SANDY_JAIL] $PS1"
}
precmd_functions+=(_sandy_prompt)

# direnv's own hook would load .envrc a second time.
if [[ $SANDY_ENVIRONMENT == direnv ]]; then
    _direnv_hook() { }
fi

eval "$(_sandy_step restore sh)"
