# shellcheck shell=bash
# data.sh VERB: rows for the paths on stdin, one to a line, that are there. One `du` does them all.
export LC_ALL=C
set -f
IFS=$'\n'
# shellcheck disable=SC2207 # Splitting is many times faster than reading lines from a pipe.
paths=($(cat))

listed() { printf '%s\0' "$@"; }

measure() { du --null --count-links --files0-from=- "$@"; }

# NFS answers from memory for up to a minute, about a folder or a file, unless that is opened anew.
refresh_folders() {
    local path
    local -A above=()
    for path in "${paths[@]%/*}"; do above[$path/]=1; done
    for path in "${!above[@]}"; do true <"${path%/*/}/" && true <"$path"; done
} 2>/dev/null

# "BYTES<tab>TIME<tab>PATH" for each, and for all within. Then the same for only the folders among those.
# The job's wrapper takes the same measure before it starts the work.
stamps() {
    local path folders=() how=(--dereference --apparent-size --block-size=1 --time --time-style=+%s.%N)
    refresh_folders
    for path in "${paths[@]}"; do
        if [[ -f $path ]]; then true <"$path"; elif [[ -d $path ]]; then folders+=("$path"); fi
    done 2>/dev/null
    listed "${paths[@]}" | measure --all "${how[@]}"
    listed "${folders[@]}" /dev/null | measure "${how[@]}"
}

# "COUNT<tab>PATH"
entries() {
    refresh_folders
    listed "${paths[@]}" | measure --summarize --dereference-args --inodes
}

"$@"
