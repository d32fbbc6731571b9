# shellcheck shell=bash disable=SC2154
# The cluster's end of a session. A request is a line "KEY NONCE CODE_SIZE HAS_STDIN", ASCII code that sets
# __script and the arguments, and any stdin, in parts: each follows a line with its size, and a size of 0 ends them.
# A reply is the script's output, and then "NONCE STATUS" on both stdout and stderr.
# Nothing here needs room on a disk. The caller sets __key and the first __nonce.

__finish() {
    builtin printf '%s %d\n' "$__nonce" "$1" >&2
    builtin printf '%s %d\n' "$__nonce" "$1"
}

__run() (
    eval "$__code"
    unset __key __nonce __code __line
    eval "$__script"
)

__pass_on_parts() {
    local __size
    while builtin read -r -t "$__patience" __size && ((__size)); do command head -c "$__size" || return; done
}

__serve() {
    local __line __code __code_size __has_stdin
    local __patience=31536000 # Without a limit of its own, `read` obeys the site's TMOUT.
    while builtin read -r -t "$__patience" __line __nonce __code_size __has_stdin; do
        [[ $__line == "$__key" ]] || continue
        # `read` fails on fewer characters, so a script that was cut in transit never starts. It also needs no PATH.
        builtin read -r -t "$__patience" -N "$__code_size" __code || return
        if ((__has_stdin)); then
            __pass_on_parts | {
                __run
                __status=$?
                command cat >/dev/null # What the script left unread is not the next request.
                exit "$__status"
            }
        else
            __run </dev/null
        fi
        __finish "$?"
    done
}
