# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with attempt.sh, of which it is a part.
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
            [[ ! -e $path ]] || step_aside "a job that it needs will be tried again"
        done <"$list"
    done
}

# Slurm lifts a dependency on an array task that it has forgotten, as a slow pass may name, and on one that was
# cancelled while it was queued. A pass prevents the second (see `single_out`), unless it is killed first.
check_needs() {
    local each
    for each in "${awaited[@]}"; do
        appears "$each" || step_aside "a job that it needs has not succeeded (there is no $each)"
    done
}

step_aside() {
    say "$1, so job $ref does no work, and is submitted again behind it"
    verdict=early
    note end verdict=early
    exit "${early_code:-$PREEMPTED}"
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

measure() { du -0lL --apparent-size --block-size=1 --time --time-style=+%s.%N "$@" 2>/dev/null; }

# files_in FOLDER: du lists the folders both times, and so they drop out.
files_in() { { measure --all -- "$1"; measure -- "$1"; } | LC_ALL=C sort -z | LC_ALL=C uniq -zu; }

# is_as_stamped SIZE TIME PATH: as the pass measured it. A folder has a digest in place of its time.
is_as_stamped() {
    if [[ -d $3 ]]; then
        [[ $(files_in "$3" | sha256sum) == "$2"* ]]
    else
        [[ ! -f $3 ]] || true <"$3"
        [[ $(measure -- "$3" | tr -d '\0') == "$1"$'\t'"$2"$'\t'* ]]
    fi
}

# NFS remembers a file's size and time until it is opened.
open_all() {
    local _ path
    files_in "$1" | while IFS=$'\t' read -rd '' _ _ path; do [[ ! -f $path ]] || true <"$path"; done
} 2>/dev/null

# check_stamp "SIZE TIME PATH"
check_stamp() {
    local rest=${1#* }
    local stamp=("${1%% *}" "${rest%% *}" "${rest#* }")
    refresh "${stamp[2]}"
    is_as_stamped "${stamp[@]}" || { open_all "${stamp[2]}" && is_as_stamped "${stamp[@]}"; } ||
        give_up "its input ${stamp[2]} has changed or gone since the job was submitted, so the work was not started."
}

# With a file less, Python might run on another copy of a package, or without an optional one, and still exit 0.
check_packages() {
    ((${#packages_check[@]})) || return 0
    sheltered "${packages_check[@]}"
    case $? in
        0) return ;;
        75) verdict=transient ;;
        *) verdict=failed ;;
    esac
    note end "verdict=$verdict" code=1
    exit 1
}

# Work that has begun may have moved its inputs, and older work is kept whatever became of them.
check_given() {
    local each path
    check_packages
    ((earlier_starts == 0)) && [[ ! $replays ]] || return 0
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
        scratch+=("$folder/list.$slot.$i")
        variables+=("${lists_of_one[i]%%=*}=$folder/list.$slot.$i")
    done
}
