# shellcheck shell=bash
# logs.sh VERB ARGS...: reads logs. Nothing here needs room on a disk.
declare -A listed

# On NFS, listing its folder shows a file that another node has just made.
is_there() {
    local folder=${1%/*}/
    if [[ ! -e $1 && ! ${listed[$folder]-} ]]; then
        ls -U -- "$folder" &>/dev/null
        listed[$folder]=1
    fi
    [[ -f $1 ]]
}

# is_unchanged FILE OFFSET SIZE DIGEST: whether the SIZE bytes before OFFSET have this digest.
is_unchanged() {
    (($3 == 0)) || [[ $(tail -c "+$(($2 - $3 + 1))" -- "$1" | head -c "$3" | sha256sum) == "$4"* ]]
}

# each_from MARK [FILE OFFSET SIZE DIGEST]...: each file from its offset on, then MARK and a letter for the result.
each_from() {
    local mark=$1 result
    shift
    while (($#)); do
        if ! is_there "$1"; then
            result=a
        elif ! is_unchanged "${@:1:4}"; then
            result=w
        else
            [[ ! -s $1 ]] || tail -c "+$(($2 + 1))" -- "$1" || exit
            result=r
        fi
        printf %s "$mark$result"
        shift 4
    done
}

# last_lines COUNT FILE...: for each, the offset at which they begin.
last_lines() {
    local file
    for file in "${@:2}"; do
        if [[ -f $file && -s $file && -r $file ]]; then
            echo $(($(wc -c <"$file") - $(tail -n "$1" -- "$file" | wc -c)))
        else
            echo 0
        fi
    done
}

"$@"
