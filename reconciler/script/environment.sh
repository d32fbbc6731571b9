# shellcheck shell=bash
# Keeps our variables and the work's apart. The work gets the environment that this shell was started with, as the
# kernel remembers it, so no name of ours can clash with one of the user's.

# POSIXLY_CORRECT would keep bash before 5.1 from even parsing our programs, so this part comes first in each.
set +o posix

# What the work gets besides, as NAME=VALUE, or as NAME for one that it is not to have.
variables=()

# The variables that bash can export as they are given, and `env`'s arguments for the rest.
plain_variables=() env_arguments=()

# Started with -p, bash takes no functions, options or start-up file from its environment. These would still change it.
isolate_shell() {
    local entry entries=()
    unset TMOUT FUNCNEST
    PATH+=:/usr/bin:/bin
    while IFS= read -rd '' entry; do entries+=("$entry"); done </proc/self/environ
    sort_variables "${entries[@]}"
}

sort_variables() {
    local entry
    for entry; do
        case ${entry%%=*} in
            "$entry") env_arguments=(-u "$entry" "${env_arguments[@]}") ;;
            *[^A-Za-z0-9_]* | [0-9]* | '') ;; # Bash passes such a name on by itself.
            BASH*[^A-Z_]*) plain_variables+=("$entry") ;;
            BASH* | SHELLOPTS | SHLVL | POSIXLY_CORRECT | FUNCNEST | FUNCNAME | TMOUT | PATH | OLDPWD | IFS | PS[0-4] | \
                OPTIND | OPTERR | _ | UID | EUID | PPID | GROUPS | RANDOM | SRANDOM | SECONDS | EPOCHSECONDS | \
                EPOCHREALTIME | LINENO | HISTCMD | DIRSTACK | PIPESTATUS) env_arguments+=("$entry") ;;
            *) plain_variables+=("$entry") ;;
        esac
    done
}

# become COMMAND...: replaces this process. Each exported local hides whatever we have under that name. Values stay
# off the command line, which every user can read, but for those that bash would not pass on as they are given.
become() {
    sort_variables "${variables[@]}" ${SLURM_TASK_PID:+"SLURM_TASK_PID=$BASHPID"}
    set -- "${env_arguments[@]}" "$@"
    ((${#plain_variables[@]} == 0)) || local -x "${plain_variables[@]}" 2>/dev/null
    exec env "$@"
}
