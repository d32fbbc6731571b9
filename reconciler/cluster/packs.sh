# shellcheck shell=bash
# packs.sh VERB ROOT: the lists of the points that were taken out of each pack. script/dropped.sh reads them in the job.

# Each line of stdin is a list's path under `attempts`, and what to add to it.
drop() {
    local lines line
    mapfile -t lines < <(cat)
    [[ ${lines[-1]} == end ]] || exit 1
    for line in "${lines[@]::${#lines[@]}-1}"; do
        [[ -d $1/attempts/${line%%/*} ]] || mkdir -p "$1/attempts/${line%%/*}"
        echo "${line#* }" >>"$1/attempts/${line%% *}" || exit
    done
}

# Each line of stdin is a list's path. Prints it again with each line of the list.
dropped() {
    local lists list line
    mapfile -t lists < <(cat)
    for list in "${lists[@]}"; do
        true 2>/dev/null <"$1/attempts/${list%/*}" # Or NFS may go on saying that the list is missing.
        [[ -e $1/attempts/$list ]] || continue
        while read -r line; do echo "$list $line"; done <"$1/attempts/$list" || exit
    done
}

"$@"
