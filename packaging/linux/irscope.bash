# Bash completion for irscope. Commands and flags come from its own help, so they cannot fall behind.
_irscope() {
    local current=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} words=
    if [[ $current == -* ]]; then
        ((COMP_CWORD > 1)) && [[ $command =~ ^[a-z]+$ ]] || command=
        words=$("$1" $command --help 2>/dev/null | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')
    elif ((COMP_CWORD == 1)); then
        words=$("$1" --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+).*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _irscope irscope
