# shellcheck shell=bash
# cluster.sh VERB ROOT ARGS...: the ledger's files, under ROOT/ledger.
# Each version is a file named by its serial. Making that name with a link is the swap, as only one link can succeed
# and some shared file systems have no flock. An old version is emptied, and its name is freed only once there are
# KEPT newer ones. A slow pass can make such a name a second time, so a link that finds so many newer ones has lost.
shopt -s nullglob
export LC_ALL=C
KEPT=16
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
        if exec 3<"$newest" && [[ -s /dev/fd/3 || $newest == "$emptied" ]]; then
            echo "${newest##*/}" && cat <&3
            return
        fi
        [[ $newest != "$emptied" ]] || exit 1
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
        [[ -e $path || -L $path ]] || exit 1
        # NFS can report failure for a link that it made.
        [[ $(sha256sum <"$draft") == "$(sha256sum <"$path")" ]] || { echo lost && return; }
    fi
    sync "${path%/*}"
    find_newest
    ((10#${newest##*/} < $1 + KEPT)) || { echo lost && return; }
    echo won
    [[ ! -s $before ]] || set_aside "$before"
    (($1 % KEPT != 0 || $1 == KEPT)) || free_names $(($1 - KEPT))
    return 0
}

set_aside() {
    ln -f "$1" "$folder/previous" 2>/dev/null || { cp "$1" "$draft.old" && mv -f "$draft.old" "$folder/previous"; }
    : >"$draft.empty" && mv -f "$draft.empty" "$1"
}

# free_names SERIAL: those below it, oldest first.
free_names() {
    local path last shard name names
    path_of "$1" && last=$path
    path_of 1 && stop_first_release "$last" "$path" || return
    for shard in "$folder"/[0-9]*[0-9]; do
        names=()
        for name in "$shard"/[0-9]*[0-9]; do [[ $name == "$path" || ! $name < $last ]] || names+=("$name"); done
        [[ $shard < ${last%/*} ]] && names+=("$shard")
        ((${#names[@]} == 0)) || rm -fd -- "${names[@]}" 2>/dev/null
    done
}

# stop_first_release LAST FIRST: it looks only before its link, and only for the version before its own. So no name
# is freed while it may have a draft to link, and version 1, which follows none, stays as a link to nothing.
stop_first_release() {
    local theirs
    for theirs in "$folder"/draft.*; do [[ $theirs -ot $1 ]] && rm "$theirs" || return; done
    [[ -L $2 ]] || { ln -s freed "$draft.first" && mv -T "$draft.first" "$2"; }
}

# archive NAME SIZE: adds a part to the archive.
archive() {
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
    archive) archive "$@" ;;
    recall) cd "$folder/archive" && send "${@/%/.gz}" ;;
    remains)
        find_newest
        echo "${newest##*/}"
        send "$folder"/previou[s] "$folder"/archive/*.gz
        ;;
esac
