# shellcheck shell=bash
# cluster.sh VERB ROOT ARGS...: the ledger's files, under ROOT/ledger.
# Each version is a file named by its serial. Making that name with a link is the swap, as only one link can succeed
# and some shared file systems have no flock. A name is never freed, or a slow pass could win it a second time:
# an old version is emptied instead.
shopt -s nullglob
export LC_ALL=C
verb=$1 root=$2 folder=$2/ledger
shift 2

path_of() { printf -v path '%s/%06d/%09d' "$folder" $(($1 / 1000)) "$1"; }

find_newest() {
    local shards=("$folder"/[0-9]*[0-9]) versions=() i
    for ((i = ${#shards[@]} - 1; i >= 0 && ${#versions[@]} == 0; i--)); do
        [[ -r ${shards[i]} && -x ${shards[i]} ]] || { echo "${shards[i]}: Permission denied" >&2 && exit 1; }
        versions=("${shards[i]}"/[0-9]*[0-9])
    done
    newest=''
    ((${#versions[@]} == 0)) || newest=${versions[-1]}
}

# receive FOLDER SIZE: writes stdin, whole and synced, to the file $draft. Some file systems link only within a folder.
receive() {
    draft=$(mktemp "$1/draft.XXXXXX") || exit
    trap 'rm -f "$draft" "$draft".*' EXIT
    chmod +r "$draft" # As far as the umask allows, so that colleagues can look.
    cat >"$draft" && [[ $(wc -c <"$draft") == "$2" ]] && sync "$draft" || exit 1
}

# Prints the serial and the ledger; or "missing", and the other clusters that have one.
read_newest() {
    local emptied='' other
    [[ ! -e $folder || (-r $folder && -x $folder) ]] || { echo "$folder: Permission denied" >&2 && exit 1; }
    while find_newest && [[ $newest ]]; do
        exec 3<"$newest" || exit
        if [[ -s /dev/fd/3 || $newest == "$emptied" ]]; then
            echo "${newest##*/}" && cat <&3
            return
        fi
        emptied=$newest # A newer version has probably taken its place this instant.
    done
    echo missing
    for other in "${root%/*}"/*/ledger; do
        other=${other%/ledger}
        echo "${other##*/}"
    done
}

# swap SERIAL SIZE: prints "won" or "lost".
swap() {
    local before='' path
    if (($1 > 1)); then
        path_of $(($1 - 1)) && before=$path
        [[ -e $before ]] || { echo lost && return; }
    fi
    path_of "$1"
    mkdir -p "${path%/*}" || exit
    receive "${path%/*}" "$2"
    if ! ln "$draft" "$path"; then
        [[ -e $path ]] || exit 1
        # NFS can report failure for a link that it made.
        [[ $(sha256sum <"$draft") == "$(sha256sum <"$path")" ]] || { echo lost && return; }
    fi
    sync "${path%/*}"
    echo won
    [[ -s $before ]] || return 0
    ln -f "$before" "$folder/previous" 2>/dev/null || { cp "$before" "$draft.old" && mv -f "$draft.old" "$folder/previous"; }
    : >"$draft.empty" && mv -f "$draft.empty" "$before"
    return 0
}

# shelve NAME SIZE: adds a part to the archive.
shelve() {
    mkdir -p "$folder/archive" || exit
    receive "$folder/archive" "$2"
    mv -f "$draft" "$folder/archive/$1.gz"
}

# Prints each file's size and name on a line, and then the file.
send() {
    local file
    for file; do
        echo "$(wc -c <"$file") ${file##*/}" && cat "$file" || exit
    done
}

case $verb in
    read) read_newest ;;
    swap) swap "$@" ;;
    shelve) shelve "$@" ;;
    recall) cd "$folder/archive" && send "${@/%/.gz}" ;;
    remains)
        find_newest
        echo "${newest##*/}"
        send "$folder"/previou[s] "$folder"/archive/*.gz
        ;;
esac
