# shellcheck shell=bash
# Keeps our variables and the work's apart. The work gets the environment that this shell was started with, as the
# kernel remembers it, so no name of ours can clash with one of the user's.

# POSIXLY_CORRECT would keep bash before 5.1 from even parsing our programs, so this part comes first in each.
set +o posix

# What the work gets besides, as NAME=VALUE, or as NAME for one that it is not to have.
variables=()

# Started with -p, bash takes no functions, options or start-up file from its environment. These would still change it.
isolate_shell() {
    local entry
    unset TMOUT FUNCNEST
    PATH+=:/usr/bin:/bin
    first_variables=()
    while IFS= read -rd '' entry; do first_variables+=("$entry"); done </proc/self/environ
}

# become COMMAND...: replaces this process. Each exported local hides whatever we have under that name. Values stay
# off the command line, which every user can read, but for those that bash would not pass on as they are given.
become() {
    local RECONCILER_ENTRY RECONCILER_SPECIAL=()
    for RECONCILER_ENTRY in "${first_variables[@]}" "${variables[@]}" ${SLURM_TASK_PID:+"SLURM_TASK_PID=$BASHPID"}; do
        case ${RECONCILER_ENTRY%%=*} in
            "$RECONCILER_ENTRY") RECONCILER_SPECIAL=(-u "$RECONCILER_ENTRY" "${RECONCILER_SPECIAL[@]}") ;;
            *[^A-Za-z0-9_]* | [0-9]* | '') ;; # Bash passes such a name on by itself.
            BASH*[^A-Z_]*) local -x "$RECONCILER_ENTRY" ;;
            BASH* | SHELLOPTS | SHLVL | POSIXLY_CORRECT | FUNCNEST | FUNCNAME | TMOUT | PATH | OLDPWD | IFS | PS[0-4] | \
                OPTIND | OPTERR | _ | UID | EUID | PPID | GROUPS | RANDOM | SRANDOM | SECONDS | EPOCHSECONDS | \
                EPOCHREALTIME | LINENO | HISTCMD | DIRSTACK | PIPESTATUS) RECONCILER_SPECIAL+=("$RECONCILER_ENTRY") ;;
            *) local -x "$RECONCILER_ENTRY" ;;
        esac
    done 2>/dev/null
    exec env "${RECONCILER_SPECIAL[@]}" "$@"
}
