# shellcheck shell=bash
# Keeps our variables and the work's apart. The work gets the environment that this shell was started with, as the
# kernel remembers it, so no name of ours can clash with one of the user's.

# POSIXLY_CORRECT would keep bash before 5.1 from even parsing our programs, so this part comes first in each.
set +o posix

# What the work gets besides, as NAME=VALUE, or as NAME for one that it is not to have.
variables=()

# The entries that bash can export as they are given, by name, and those that only `env` can. The entry for PATH
# is neither, since ours must find `env`.
declare -A plain_variables=()
special_variables=() path_entry=''

# Started with -p, bash takes no functions, options or start-up file from its environment. These would still change it.
isolate_shell() {
    local entry entries=()
    unset TMOUT FUNCNEST
    PATH+=:/usr/bin:/bin
    while IFS= read -rd '' entry; do entries+=("$entry"); done </proc/self/environ
    sort_variables "${entries[@]}"
}

sort_variables() {
    local entry name
    for entry; do
        name=${entry%%=*}
        case $name in
            *[^A-Za-z0-9_]* | [0-9]* | '') ;; # Bash passes such a name on by itself.
            "$entry") unset -v "$name" "plain_variables[$name]" ;;
            PATH) path_entry=$entry ;;
            BASH*[^A-Z_]* | BASH_ENV) plain_variables[$name]=$entry ;;
            BASH* | SHELLOPTS | SHLVL | POSIXLY_CORRECT | FUNCNEST | FUNCNAME | TMOUT | OLDPWD | IFS | PS[0-4] | \
                OPTIND | OPTERR | _ | UID | EUID | PPID | GROUPS | RANDOM | SRANDOM | SECONDS | EPOCHSECONDS | \
                EPOCHREALTIME | LINENO | HISTCMD | DIRSTACK | PIPESTATUS) special_variables+=("$entry") ;;
            *) plain_variables[$name]=$entry ;;
        esac
    done
}

# become COMMAND...: replaces this process. Each exported local hides whatever we have under that name. Values stay
# off the command line, which every user can read, but for those that bash would not pass on as they are given.
become() {
    sort_variables "${variables[@]}" ${SLURM_TASK_PID:+"SLURM_TASK_PID=$BASHPID"}
    if needs_env "$@"; then
        set -- env "${special_variables[@]}" ${path_entry:+"$path_entry"} "$@"
    elif [[ $path_entry ]]; then
        plain_variables[PATH]=$path_entry
    fi
    ((${#plain_variables[@]} == 0)) || local -x "${plain_variables[@]}" 2>/dev/null
    exec "$@"
}

# needs_env COMMAND...: a file that our bash runs seldom does. That bash sets `_` itself, and `exec` puts SHLVL back.
needs_env() {
    local entry
    [[ $1 == "$BASH" && $# == 2 ]] || return 0
    for entry in "${special_variables[@]}"; do
        [[ $entry == _=* || $entry == "SHLVL=$((SHLVL - 1))" ]] || return 0
    done
    return 1
}
