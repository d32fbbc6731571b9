# shellcheck shell=bash
# Looks for files that another host wrote.

# NFS goes on for a minute saying that a file is missing, unless its folder is opened anew.
exists() {
    true 2>/dev/null <"${1%/*}"
    [[ -e $1 ]]
}

# appears FILE: on other file systems too, a file can be late. Listing its folder hurries that.
appears() {
    local _
    for _ in {1..60}; do
        exists "$1" && return
        ls "${1%/*}" "${1%/*/*}" &>/dev/null
        exists "$1" && return
        sheltered sleep 1
    done
    return 1
}

# await_file FILE [COMPLAINT]
await_file() {
    appears "$1" || give_up "${2-$1 is not there. Is the root of reconciler on a file system that this node shares?}"
}
