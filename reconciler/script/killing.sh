# shellcheck shell=bash disable=SC2154 # It shares its variables with attempt.sh.
# Ends all of one piece of work, as Slurm would at the end of a job, while the job goes on.
source survivors.sh

# From the node's own copy of the settings, so that the controller is not asked.
kill_wait() {
    local line seconds=30
    while IFS= read -r line; do
        [[ ${line,,} =~ ^[^#]*killwait\ *=\ *([0-9]+) ]] && seconds=$((10#${BASH_REMATCH[1]}))
    done <"${SLURM_CONF:-/etc/slurm/slurm.conf}"
    echo "$seconds"
}

# An srun that is killed leaves its tasks running. On TERM, it kills them.
kill_all() {
    local pid _ pids sruns=()
    read -ra pids <<<"$(work_processes) $(strays)"
    for pid in "${pids[@]}"; do [[ $(kind_of "$pid") != srun ]] || sruns+=("$pid"); done
    kill -s TERM "${sruns[@]}"
    for _ in {1..10}; do
        for pid in "${sruns[@]}"; do is_alive "$pid" && sleep 0.2 && break; done
    done
    kill -s KILL "${pids[@]}"
} 2>/dev/null

# Processes that have left the work's group and lost their parent, as torchrun's workers do, still have its variables.
strays() {
    local entry mark='' file state_letter environment
    for entry in "${exports[@]}"; do [[ $entry != RECONCILER_RUN_ID=* ]] || mark=$entry; done
    for file in /proc/[0-9]*/environ; do
        state_of "${file//[^0-9]/}"
        [[ $mark && -O $file && $state_letter != D ]] || continue
        mapfile -d '' environment <"$file" || continue
        [[ " ${environment[*]} " != *" $mark "* || " ${environment[*]} " != *" SLURM_JOB_ID=$SLURM_JOB_ID "* ]] ||
            printf '%s ' "${file//[^0-9]/}"
    done
} 2>/dev/null
