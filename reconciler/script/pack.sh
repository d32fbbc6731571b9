# shellcheck shell=bash
# source pack.sh SETTINGS
# Runs one pack: the points whose slots fall to this task of the array. It exits 0 only if all of them have succeeded,
# so that `afterok` on it holds for each. With several lanes, each is a step that runs: pack.sh SETTINGS LANE BEGUN
# shellcheck disable=SC2034,SC2154,SC2317,SC2329 # Its parts share variables, and traps and events call functions.
source lane.sh

turns=$folder/turns.$SLURM_JOB_ID.$restart

# See pack.py for what they are.
load_settings() {
    await_file "$1"
    # shellcheck disable=SC1090 # Only assignments.
    source "$1"
    await_file "$steps"
    first_slot=$((SLURM_ARRAY_TASK_ID * size))
    ((first_slot + size <= slots)) || size=$((slots - first_slot))
}

# Slurm gives each step CPUs, memory and GPUs of its own. steps.sh keeps srun from killing its task at TERM.
run_lanes() {
    local lane
    trap : "${SIGNALS[@]}"
    for ((lane = 1; lane <= lanes && lane <= size; lane++)); do keep_lane "$1" "$lane" "$2" </dev/null & done
    until wait; do :; done
}

# keep_lane SETTINGS LANE BEGUN: Slurm may kill a whole step for its memory. Then the lane goes on under a new name.
keep_lane() {
    local lane=$2 log said
    trap : "${SIGNALS[@]}"
    exec {log}<"$folder/pack.$SLURM_ARRAY_TASK_ID.log"
    read -rd '' -u "$log" said # That is from earlier starts of the pack.
    while :; do
        (become "$BASH" -p "$steps" 0 '' "${share[@]}" env "${told_share[@]}" "$BASH" -p "$pack" "$1" "$lane" "$3")
        code=$?
        read -rd '' -u "$log" said
        [[ $code != 0 && $said =~ exceeded\ memory\ limit|oom.kill\ event && $said != *'*** JOB '* ]] || return 0
        note_out_of_memory "$lane" || return 0
        lane+=+
    done
}

# note_out_of_memory LANE: for the point whose turn it was. Fails if there was none.
note_out_of_memory() {
    local turn takers slot=$slots
    mapfile -t takers <"$turns"
    for turn in "${!takers[@]}"; do [[ ${takers[turn]} != "$1" ]] || choose_slot $((first_slot + turn)); done
    ((slot < first_slot + size)) && [[ -e $record ]] && read_verdict && [[ ! $verdict ]] && note end verdict=oom "code=$code"
}

all_succeeded() {
    local slot
    for ((slot = first_slot; slot < first_slot + size; slot++)); do has_succeeded "$folder/record.$slot" || return; done
}

run_pack() {
    local begun
    printf -v begun '%(%s)T' -1
    : >"$turns" || give_up "cannot write to $folder."
    if ((lanes > 1)); then run_lanes "$1" "$begun"; else run_lane 1 "$begun"; fi
    sheltered exec rm -f "$turns"
    all_succeeded
}

isolate_shell
load_settings "$1"
if (($# == 1)); then run_pack "$1"; else run_lane "$2" "$3"; fi
exit
