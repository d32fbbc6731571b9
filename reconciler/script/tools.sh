# shellcheck shell=bash
# Runs the small programs that every attempt needs, out of the way of signals.
#
# To fork a shell of our size costs as much as such a program does. So a lane keeps a small `sh`, which runs them for
# its points. Without one, as in a job that is no pack, we fork.
source events.sh

to_tool_shell='' from_tool_shell=''

# With -p it takes no functions or options from the environment. In the C locale, its tools need not load one.
start_tool_shell() {
    local replies
    open_pipe from_tool_shell replies
    exec {to_tool_shell}> >(take_shelter && LC_ALL=C exec sh -p >&"$replies" 2>&1) {replies}>&-
}

leave_tool_shell() {
    [[ ! $to_tool_shell ]] || exec {to_tool_shell}>&- {from_tool_shell}<&-
    to_tool_shell=''
}

# run_tool PROGRAM ARGUMENT...: it must do no harm if run twice, as the small shell may be killed before it replies.
run_tool() {
    local command line quote="'\\''"
    printf -v command "'%s' " "${@//\'/"$quote"}"
    command+="; printf '\\n$own_pid exit %s\\n' \$?"
    if [[ $to_tool_shell ]] && echo "$command" 1>&"$to_tool_shell" 2>/dev/null; then
        while IFS= read -r -u "$from_tool_shell" line; do
            [[ $line != "$own_pid exit "* ]] || return "${line##* }"
            [[ ! $line ]] || echo "$line" >&2
        done
    fi
    leave_tool_shell
    sheltered exec "$@"
}
