# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with wrapper.sh, of which it is a part.
# Hours may lie between a pass and a job's start. So the job itself makes sure of what it is given. See given.py.

# NFS answers from memory until a file's folders are opened anew.
refresh() { true <"${1%/*/*}/" && true <"${1%/*}/"; } 2>/dev/null

# Slurm releases `allow_failed` at any end of a job. If another attempt is to follow that end, this job steps aside,
# and the pass that submits that attempt submits this job again.
step_aside_if_early() {
    local list path
    for list in "${watched[@]}"; do
        await_file "$list"
        refresh "$unfinished"
        while IFS= read -r path; do
            [[ -e $path ]] || continue
            say "a job that it needs will be tried again, so job $ref does no work, and is submitted again behind it"
            verdict=early
            note end verdict=early
            exit "$PREEMPTED"
        done <"$list"
    done
}

require() {
    local _
    for _ in {1..10}; do
        [[ -e $1 ]] || refresh "$1"
        [[ -e $1 ]] && return
        sheltered sleep 1
    done
    give_up "$1 is gone, so the work was not started. \`reconciler retry JOB --remake\` makes it again."
}

# check_stamp "SIZE TIME PATH": as the pass measured it. Releases of du differ on the size of a folder.
check_stamp() {
    local size=${1%% *} rest=${1#* } found
    local time=${rest%% *} path=${rest#* }
    refresh "$path"
    [[ ! -f $path ]] || true <"$path"
    found=$(du -slL --apparent-size --block-size=1 --time --time-style=+%s.%N -- "$path" 2>/dev/null)
    [[ ! -d $path ]] || size=${found%%$'\t'*}
    [[ $found == "$size"$'\t'"$time"$'\t'* ]] ||
        give_up "its input $path has changed or gone since the job was submitted, so the work was not started."
}

# Work that has begun may have moved its inputs, and older work is kept whatever became of them.
check_given() {
    local each path
    ((restart == 0)) && [[ ! $replays ]] || return 0
    for each in "${stamps[@]}"; do check_stamp "$each"; done
    for path in "${required[@]}"; do require "$path"; done
    for each in "${required_lists[@]}"; do
        await_file "$each"
        while IFS= read -r path; do require "$path"; done <"$each"
    done
}

# A list of one path is written here, and removed afterwards, so that it takes no inode for good.
write_lists() {
    local i path
    for i in "${!lists_of_one[@]}"; do
        path=${lists_of_one[i]#*=}
        { [[ $path == /dev/null ]] || printf '%s\n' "$path"; } >"$folder/list.$slot.$i" || return
        variables+=("${lists_of_one[i]%%=*}=$folder/list.$slot.$i")
    done
}
