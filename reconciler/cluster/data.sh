# shellcheck shell=bash
# data.sh VERB: a row for each path on stdin that is there. One `du` does them all, files and folders alike.
export LC_ALL=C

measure() { du --summarize --null --count-links --files0-from=- "$@"; }

# "BYTES<tab>TIME<tab>PATH". The job's wrapper takes the same measure before it starts the work.
stamps() { measure --dereference --apparent-size --block-size=1 --time --time-style=+%s.%N; }

# "COUNT<tab>PATH"
entries() { measure --dereference-args --inodes; }

# NFS remembers for a while that a file was missing. Opening the folders above it makes it ask again.
entries_afresh() {
    local paths path
    local -A above=()
    mapfile -d '' paths < <(cat)
    for path in "${paths[@]}"; do above[${path%/*/*}/]=1 above[${path%/*}/]=1; done
    for path in "${!above[@]}"; do true <"$path"; done 2>/dev/null
    printf '%s\0' "${paths[@]}" | entries
}

"$@"
