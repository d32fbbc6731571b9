# shellcheck shell=bash
# data.sh VERB: rows for the paths on stdin, one to a line, that are there. One `du` does them all.
export LC_ALL=C
paths=$(cat)

listed() { printf '%s\n' "$paths"; }

measure() { tr '\n' '\0' | du --null --count-links --files0-from=- "$@"; }

# "BYTES<tab>TIME<tab>PATH" for each, and for all within. Then the folders among those, which alone can end in a slash.
# The job's wrapper takes the same measure before it starts the work.
stamps() {
    local how=(--dereference --apparent-size --block-size=1 --time --time-style=+%s.%N)
    listed | measure --all "${how[@]}"
    { listed | paste -d/ - /dev/null && echo /dev/null; } | measure "${how[@]}" 2>/dev/null
}

# "COUNT<tab>PATH". NFS answers from memory, unless the folders above a file are opened anew.
entries() {
    local path listing
    local -A above=()
    set -f
    IFS=$'\n'
    # shellcheck disable=SC2206 # Splitting is many times faster than reading from a pipe.
    listing=($paths)
    for path in "${listing[@]}"; do above[${path%/*/*}/]=1 above[${path%/*}/]=1; done
    for path in "${!above[@]}"; do true <"$path"; done 2>/dev/null
    listed | measure --summarize --dereference-args --inodes
}

"$@"
