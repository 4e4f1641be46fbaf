# The .zshenv of an entered jail. It reads the user's, and then has zsh read the .zshrc beside it.
if (( ${+SANDY_ZDOTDIR} )); then ZDOTDIR=$SANDY_ZDOTDIR; else unset ZDOTDIR; fi
unset SANDY_ZDOTDIR
[[ ! -r ${ZDOTDIR:-$HOME}/.zshenv ]] || source "${ZDOTDIR:-$HOME}/.zshenv"
if [[ -o interactive ]]; then
    (( ! ${+ZDOTDIR} )) || _sandy_zdotdir=$ZDOTDIR
    ZDOTDIR=$SANDY_SESSION
fi
