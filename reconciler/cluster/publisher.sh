# shellcheck shell=bash
# publisher.sh VERB ARGS...: copies outputs to their targets, and keeps a note of what each target holds.
# A note has a ticket or "-", whether the target is ours, and why the last copy failed. Its second line is the target.
shopt -s nullglob

# A list that was cut short is not used.
read_fields() {
    mapfile -d '' fields < <(cat)
    [[ ${fields[-1]} == .end ]] || exit 1
    unset 'fields[-1]'
}

# notes FOLDER: a line for each pair of a note's name and its target on stdin. A path that is gone holds nothing.
notes() {
    local i line
    read_fields
    true 2>/dev/null <"$1"
    for ((i = 0; i < ${#fields[@]}; i += 2)); do
        line=''
        [[ ! -e $1/${fields[i]} ]] || IFS= read -r line <"$1/${fields[i]}"
        [[ ! $line || ${fields[i + 1]} != /* || -e ${fields[i + 1]} ]] || line="- ${line#* }"
        printf '%s\n' "$line"
    done
}

# note FILE TARGET TICKET OURS [ERROR]
note() { { [[ -d ${1%/*} ]] || mkdir -p "${1%/*}"; } && printf '%s %s %s\n%s\n' "$3" "$4" "${5//$'\n'/ }" "$2" >"$1"; }

# inventory FOLDER SECONDS: "TICKET TARGET" for each note, and "stage PATH" for each stage older than that.
inventory() {
    local file ticket target stage began now _
    local -A parents=()
    printf -v now '%(%s)T' -1
    for file in "$1"/*; do
        { read -r ticket _ && IFS= read -r target; } <"$file" || continue
        [[ ! $target -nt $file ]] || ticket=-
        [[ $target != /* ]] || parents[${target%/*}/]=1
        printf '%s %s\n' "$ticket" "$target"
    done
    for file in "${!parents[@]}"; do
        for stage in "$file".publishing.*.*; do
            stage=${stage%.gc} # As gc names what it is about to delete.
            began=${stage%.*} began=${began##*.}
            [[ ! $began =~ ^[1-9][0-9]*$ ]] || ((now - began < $2)) || printf 'stage %s\n' "$stage"
        done
    done
}

# Whether a target would lose files that no pass has put there.
is_foreign_folder() { [[ $2 != 1 && -d $1 && $(ls -A -- "$1") ]]; }

require_output() {
    [[ -e $1 ]] || { echo "the output is gone: $1; \`reconciler retry JOB --remake\` makes it again" >&2 && exit 1; }
}

clear_stage() {
    [[ -e $target || ! -e $stage/old ]] || mv -T -- "$stage/old" "$target"
    rm -rf -- "$stage" 2>/dev/null || { chmod -R u+w -- "$stage" && rm -rf -- "$stage"; }
}

# copy SOURCE TARGET: made beside the target, and renamed onto it. A folder cannot be, so the old one is moved aside first.
copy() (
    require_output "$1"
    printf -v now '%(%s)T' -1
    mkdir -p -- "${2%/*}/" && stage=$(mktemp -d -- "${2%/*}/.publishing.$now.XXXXXX") || exit
    target=$2
    trap clear_stage EXIT
    cp -RL --reflink=auto --preserve=timestamps -- "$1" "$stage/new" || exit
    [[ ! -d $stage/new ]] || chmod u+w "$stage/new"
    [[ ! -e $2 || (! -d $2 && ! -d $1) ]] || mv -T -- "$2" "$stage/old" || exit
    mv -fT -- "$stage/new" "$2"
)

# copies FOLDER: of each note's name, ticket, "ours", source and target on stdin. Prints a line for each: why it failed.
copies() {
    local i name ticket ours source target said
    read_fields
    for ((i = 0; i < ${#fields[@]}; i += 5)); do
        name=$1/${fields[i]} ticket=${fields[i + 1]} ours=${fields[i + 2]} source=${fields[i + 3]} target=${fields[i + 4]}
        if is_foreign_folder "$target" "$ours"; then
            said='it is a folder with files that were not published from here; move it away'
            note "$name" "$target" - 0 "$said"
        elif said=$(note "$name" "$target" - 1 2>&1 && copy "$source" "$target" 2>&1); then
            said=$(note "$name" "$target" "$ticket" 1 2>&1)
        else
            said=${said:0:500}
            note "$name" "$target" - "$([[ -e $target && $ours == 1 ]] && echo 1 || echo 0)" "${said:=the copy failed}"
        fi
        printf '%s\n' "${said//$'\n'/ }"
    done
}

# files_in PATH: the file, or each file within the folder, through any links.
files_in() {
    local path
    [[ ! -f $1 ]] || printf '%s\0' "$1"
    [[ ! -d $1 || -r $1 ]] || { echo "$1 cannot be read" >&2 && exit 1; }
    for path in "$1"/*; do files_in "$path"; done
}

# list SOURCE: "BYTES<tab>PATH" for each of its files.
list() {
    shopt -s dotglob
    set -o pipefail
    require_output "$1"
    files_in "$1" | du --null --count-links --dereference --apparent-size --block-size=1 --files0-from=-
}

# piece FILE OFFSET BYTES
piece() { dd if="$1" iflag=skip_bytes,count_bytes skip="$2" count="$3" bs=1M status=none; }

# with_rclone ARGS...: its variables come on stdin, and so are in no file and on no command line.
with_rclone() {
    local entry
    read_fields
    type -P rclone >/dev/null || { echo 'rclone is not on the PATH of the login node' >&2 && exit 1; }
    for entry in "${fields[@]}"; do export "${entry?}"; done
    rclone "$@"
}

"$@"
