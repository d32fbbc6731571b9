# shellcheck shell=bash
# Keeps our variables and the work's apart. The work gets the environment that this shell was started with, as the
# kernel remembers it, so no name of ours can clash with one of the user's.

# POSIXLY_CORRECT would keep bash before 5.1 from even parsing our programs, so this part comes first in each.
set +o posix

# What the work gets besides, as NAME=VALUE, or as NAME for one that it is not to have.
variables=()

# Started with -p, bash takes no functions, options or start-up file from its environment. These would still change it.
isolate_shell() {
    unset TMOUT FUNCNEST
    PATH+=:/usr/bin:/bin
}

# Whether bash would not pass this variable on as it is given. Bash would compile a regular expression at each call.
is_special() {
    case $1 in
        BASH* | SHELLOPTS | SHLVL | POSIXLY_CORRECT | FUNCNEST | FUNCNAME | TMOUT | PATH | OLDPWD | IFS | PS[0-4] | \
            OPTIND | OPTERR | _ | UID | EUID | PPID | GROUPS | RANDOM | SRANDOM | SECONDS | EPOCHSECONDS | \
            EPOCHREALTIME | LINENO | HISTCMD | DIRSTACK | PIPESTATUS) [[ $1 != BASH*[^A-Z_]* ]] ;;
        *) false ;;
    esac
}

# become COMMAND...: replaces this process. Each exported local hides whatever we have under that name. Values stay
# off the command line, which every user can read, unless their names leave no choice.
become() {
    local RECONCILER_ENTRY RECONCILER_ENTRIES=() RECONCILER_SPECIAL=()
    while IFS= read -rd '' RECONCILER_ENTRY; do RECONCILER_ENTRIES+=("$RECONCILER_ENTRY"); done </proc/self/environ
    RECONCILER_ENTRIES+=("${variables[@]}" ${SLURM_TASK_PID:+"SLURM_TASK_PID=$BASHPID"})
    for RECONCILER_ENTRY in "${RECONCILER_ENTRIES[@]}"; do
        if [[ $RECONCILER_ENTRY != *=* ]]; then
            RECONCILER_SPECIAL=(-u "$RECONCILER_ENTRY" "${RECONCILER_SPECIAL[@]}")
        elif is_special "${RECONCILER_ENTRY%%=*}"; then
            RECONCILER_SPECIAL+=("$RECONCILER_ENTRY")
        elif [[ $RECONCILER_ENTRY == [A-Za-z_]* && ${RECONCILER_ENTRY%%=*} != *[^A-Za-z0-9_]* ]]; then
            # Bash passes any other name on by itself.
            local -x "$RECONCILER_ENTRY"
        fi
    done 2>/dev/null
    exec env "${RECONCILER_SPECIAL[@]}" "$@"
}
