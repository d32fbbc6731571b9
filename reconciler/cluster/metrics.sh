# shellcheck shell=bash
# metrics.sh LIMIT: for each path on stdin, a word for how it stands and then its content, each closed by a NUL.
# A sweep has thousands of these files, so a file that is there costs no process.
LC_ALL=C

show() {
    local content=''
    [[ -e $1 ]] || ls -- "${1%/*}" &>/dev/null # On NFS, this shows a file that another node has just made.
    if [[ ! -e $1 ]]; then
        printf 'absent\0\0'
    elif [[ ! -f $1 || ! -r $1 ]]; then
        printf 'unreadable\0\0'
    elif ! IFS='' read -r -d '' -n "$((limit + 1))" content <"$1"; then # It succeeds at the limit, and at a NUL.
        printf 'read\0%s\0' "$content"
    elif ((${#content} > limit)); then
        printf 'large\0\0'
    else
        printf 'binary\0\0'
    fi
}

limit=$1
mapfile -d '' paths < <(cat)
for path in "${paths[@]}"; do show "$path"; done
