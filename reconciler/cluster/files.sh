# shellcheck shell=bash
# files.sh VERB ARGS...: reads and deletes what jobs left. Nothing here needs room on a disk.
shopt -s nullglob

# Reads stdin into `paths`. A list that was cut short is not used, as the stump of a path names its parent.
read_paths() {
    mapfile -d '' paths < <(cat)
    [[ ${paths[-1]} == .end ]] || exit 1
    unset 'paths[-1]'
}

# in_batches COMMAND...: runs it on all of `paths`, as many at a time as fit on a command line.
in_batches() {
    local i status=0
    for ((i = 0; i < ${#paths[@]}; i += 500)); do "$@" "${paths[@]:i:500}" || status=$?; done
    return "$status"
}

keep_present() {
    local i
    for i in "${!paths[@]}"; do [[ -e ${paths[i]} || -L ${paths[i]} ]] || unset 'paths[i]'; done
    paths=("${paths[@]}")
}

# sizes DU_OPTION...: "BYTES<tab>PATH" for each path on stdin that is there. A part that cannot be read counts as 0.
sizes() {
    read_paths && keep_present
    in_batches du --summarize --null --block-size=1 "$@" -- 2>/dev/null
    return 0
}

# pack FOLDER NAME...: a tar archive of plain files and folders, with every link replaced by what it points to.
pack() {
    cd -- "$1" || exit 2
    printf './%s\0' "${@:2}" | tar --create --file=- --dereference --hard-dereference --null --files-from=-
}

resolve() { read_paths && in_batches realpath --canonicalize-missing --zero --; }

# The words of hexadecimal digits in the files whose paths begin with those on stdin.
digests() {
    local start starts
    set -o pipefail
    read_paths && starts=("${paths[@]}") paths=()
    for start in "${starts[@]}"; do paths+=("$start"*); done
    in_batches cat -- | tr -cs '0-9a-f' '\n' | uniq
}

# rename OLD NEW: gives each path on stdin the suffix NEW in place of OLD. Prints those that stay as they were.
rename() {
    local path
    read_paths
    for path in "${paths[@]}"; do
        [[ -e $path$2 || -L $path$2 ]] || mv -T -- "$path$1" "$path$2" 2>/dev/null
        [[ ! -e $path$1 && ! -L $path$1 ]] || printf '%s\0' "$path"
    done
}

delete() {
    local path
    read_paths
    in_batches rm -rf --one-file-system -- 2>/dev/null && return
    keep_present # Some tools make their folders read-only.
    for path in "${paths[@]}"; do [[ -L $path || ! -d $path ]] || chmod -R u+rwX -- "$path"; done
    in_batches rm -rf --one-file-system --
}

"$@"
