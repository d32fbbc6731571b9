# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with processes.sh.
# Names the processes of work that has stalled.

# The work's own, parents first.
work_processes() {
    local -A children=() caught=() ignored=()
    local roots=() i
    read_processes
    for ((i = 0; i < ${#roots[@]}; i++)); do
        # shellcheck disable=SC2206 # Process ids, split on purpose.
        roots+=(${children[${roots[i]}]-})
    done
    echo "${roots[*]}"
}

# Reading the arguments of a process that is stuck in the kernel can hang too. Those of our own shells are no help.
describe_process() {
    local state_letter name='' waits='' command=''
    state_of "$1"
    read -r name <"/proc/$1/comm"
    read -r waits <"/proc/$1/wchan"
    [[ $state_letter == D ]] || command=$(tr '\0\n' '  ' <"/proc/$1/cmdline")
    [[ ! $command =~ 'set -E; trap'|/bin/[a-z]+-[0-9a-f]{12}\.sh|/work\.[0-9]+\.sh ]] || command=''
    [[ $state_letter == X ]] || printf '%7s %s %-22s %.200s\n' "$1" "$state_letter" "${waits#0}" "${command:-$name}"
} 2>/dev/null

# list_survivors WHERE [OTHER_PIDS]
list_survivors() {
    local pid pids
    read -ra pids <<<"$(work_processes)"
    for pid in ${2-}; do [[ " ${pids[*]} " == *" $pid "* ]] || pids+=("$pid"); done
    ((${#pids[@]})) || return 0
    say "still there $1 (process, state, where it waits, command):
$(for pid in "${pids[@]::100}"; do describe_process "$pid"; done)"
    ((${#pids[@]} <= 100)) || say "and $((${#pids[@]} - 100)) more"
}
