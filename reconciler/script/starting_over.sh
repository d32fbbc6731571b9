# shellcheck shell=bash disable=SC2154 # It shares its variables with attempt.sh.
# source starting_over.sh ASIDE OLD_FOLDER OLD_LIST
# What `retry --fresh` and `retry --resume` do to a work folder. Each is done once, and deletes nothing.

aside_folder=$1 old_folder=$2 old_list=$3

# The logs stay, since Slurm has them open.
clear_work_folder() (
    local entry log
    [[ $aside_folder && ! -d $aside_folder ]] || return 0
    shopt -s nullglob dotglob
    mkdir -p "$aside_folder.part" || return
    for entry in "$workdir"/*; do
        [[ ${entry##*/} != slurm-*.out ]] || continue
        for log in "/proc/$own_pid/fd/"{1,2}; do [[ $(readlink "$log")/ != "$(realpath -- "$entry")"/* ]] || continue 2; done
        mv -t "$aside_folder.part" -- "$entry" || return
    done
    mv -T "$aside_folder.part" "$aside_folder"
)

# drop_shipped FOLDER LIST
drop_shipped() {
    local _ path
    exists "$2" || return 0
    while IFS= read -rd '' _ && IFS= read -rd '' path; do rm -rf -- "${1:?}/$path" || return; done <"$2"
}

# Of two files with one name the newer stays, so an index that starts late undoes no other's progress.
carry_work_folder() {
    local draft=$workdir.$ref.$own_pid
    [[ $old_folder ]] || return 0
    ! exists "$workdir.resumed" || [[ $(<"$workdir.resumed") != "$old_folder" ]] || return 0
    exists "$old_folder" || { say "$old_folder is gone. \`reconciler retry JOB --fresh\` runs without it." && return 1; }
    cp -R --preserve=mode,timestamps --reflink=auto -T "$old_folder" "$draft" || { rm -rf "$draft" && return 1; }
    drop_shipped "$draft" "$old_list" && drop_shipped "$draft" "${files:+$files.list}" || return
    rm -f "$draft"/slurm-*.out
    cp -dRluf "$draft/." "$workdir" 2>/dev/null || cp -dRuf --preserve=mode,timestamps "$draft/." "$workdir" || return
    rm -rf "$draft"
    describe_outputs >"$unfinished" # So that one which the new work leaves as it is does not pass for its result.
    printf %s "$old_folder" >"$workdir.resumed"
    say "the work folder has a copy of what the earlier work left in $old_folder"
}
