# shellcheck shell=bash disable=SC2034 # The answer's variables are for verdict.sh.
# All that a job says to Slurm's controller, which serves a whole site, may be slow, and may limit each user's rate.

slurm_state='' slurm_reason='' slurm_preempted='' slurm_end='' slurm_restarts='' slurm_steps=''

# How commands must name this job. The last task of an array has the array's id, which would mean every task.
job_ref() { echo "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"; }

# slurm_says ID FIELDS: ask by a task's own id. Given ARRAY_TASK, squeue fetches the whole array.
# It takes the place of the process, so call it as `$(slurm_says ...)`.
slurm_says() {
    take_shelter
    unset "${!SQUEUE_@}"
    export SQUEUE_LOCAL=1 # Or it would first ask about the federation.
    SLURM_TIME_FORMAT=%s exec timeout --signal=KILL 30 squeue --noheader --states=all --jobs="$1" --Format="$2" 2>&1
}

# Sets the slurm_ variables, or fails with no `slurm_state`. Slurm may signal every process of a job that it
# ends, and so kill the very question.
ask_slurm() {
    local _ line reply asked=$SECONDS fields='JobID:|,State:|,PreemptTime:|,EndTime:|,RestartCnt:|,DerivedEC:|,Reason:|'
    slurm_state='' slurm_reason=''
    for _ in 1 2 3; do
        # shellcheck disable=SC2006 # TERM may come right now, and bash 5.2 drops a trap while it expands $(...).
        reply=`slurm_says "$SLURM_JOB_ID" "$fields"`
        while IFS= read -r line; do
            [[ $line == "$SLURM_JOB_ID|"*'|'*'|'*'|'*'|'*'|'*'|' ]] && take_answer "$line" && return
        done <<<"$reply"
        ((SECONDS - asked < 5)) || break
    done
    return 1
}

take_answer() {
    local _
    IFS='|' read -r _ slurm_state slurm_preempted slurm_end slurm_restarts slurm_steps slurm_reason _ <<<"$1"
    [[ $slurm_preempted =~ ^[1-9][0-9]*$ ]] || slurm_preempted=''
    [[ $slurm_end =~ ^[0-9]+$ ]] || slurm_end=0
    slurm_reason=${slurm_reason//[^A-Za-z]/}
}

# A job that runs on can also be SIGNALING, RESIZING or STOPPED.
is_ending() { [[ $slurm_state =~ ^(COMPLETING|CANCELLED|TIMEOUT|DEADLINE|PREEMPTED|NODE_FAIL|FAILED|PENDING|REQUEUE) ]]; }

requeue() { sheltered scontrol requeue "$(job_ref)"; }

# A last resort: to send a signal, scancel fetches every job of the cluster.
signal_steps() {
    unset "${!SCANCEL_@}"
    scancel --signal="$1" "$(job_ref)" &>/dev/null
}

# Whether srun needs this variable to find its job.
finds_the_job() {
    [[ $1 =~ ^SLURM_(JOB_?ID|CONF.*|CLUSTERS|CLUSTER_NAME|WORKING_CLUSTER|STEPMGR|SACK_.*|JWT|ROOT|HOME|DIR|PATH)$ ]]
}

# side_step NAME CODE: runs bash in a step that takes nothing from the work's. srun would inherit the job's task
# counts, GPUs and --export from its variables. Before Slurm 22.05, only --mem=0 leaves the memory to others.
side_step() (
    local name
    for name in "${!SLURM_@}" "${!SRUN_@}"; do finds_the_job "$name" || unset "$name"; done
    srun --overlap --nodes=1 --ntasks=1 --cpus-per-task=1 --mem=0 --gres=none --mpi=none --cpu-bind=none --export=ALL \
        --job-name="$1" "$BASH" -p -c "$2" </dev/null
)
