# shellcheck shell=bash disable=SC2154 # It shares its variables with attempt.sh, of which it is a part.
# Removes what a job made and nobody needs. Sites count files, and a matrix may have thousands of points.
source tools.sh

# Files, and folders that go only if they are empty, innermost first.
scratch=()

sweep() {
    ((${#scratch[@]} == 0)) || run_tool rm -fd -- "${scratch[@]}" 2>/dev/null
    scratch=()
}

# Comes before the record's last line, at which a successor may begin to use the same folders.
sweep_after_success() {
    local errors=$logs/${folder##*/}.$slot.err
    end_work
    [[ ! $logs || ! $errors -ef /proc/$own_pid/fd/2 || -s $errors ]] || scratch+=("$errors")
    [[ ! $own_folders ]] || offer_folders
    unmark_if_last
    sweep
}

offer_folders() {
    offer_folder "$state"
    [[ $make_workdir ]] || return 0
    [[ ! $files ]] || scratch+=("$workdir.ready")
    [[ $files || ${outputs[*]} ]] || offer_folder "$workdir"
}

# With the job's folder above it. Someone may have moved either away and left a link, which `rm` would take.
offer_folder() {
    [[ -L $1 || -L ${1%/*} ]] || scratch+=("$1" "${1%/*}")
}
