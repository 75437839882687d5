# shellcheck shell=bash
# Completes archproof's commands and options by reading its --help, and the names of presets and configurations.
# Anything else completes as a file name.

_archproof() {
    local program=${1/#\~\//$HOME/} word=$2 words=
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$program" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
    elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --preset ]]; then
        words=$(cmake --list-presets 2>/dev/null | sed -n 's/^  "\([[:alnum:]_.+-]*\)".*/\1/p')
    elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --config && -e archproof.yaml ]]; then
        words=$("$program" list --format json 2>/dev/null | grep -oP '"config": ?"\K[\w.+-]+(?=")' | sort -u)
    elif [[ $word == -* ]]; then
        words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -nE 's/^  (-., )?(--[a-z0-9-]+).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _archproof archproof
