# shellcheck shell=bash disable=SC2154 # `slurm_steps` is from controller.sh.
# Whether the job ran out of memory. Slurm says so only of the step in which it happened, and fails the job.

log_start=0 oom_kills_before=0 oom_files=()

# A log may hold the job's earlier runs.
mark_log() { [[ ! -s /proc/$own_pid/fd/2 ]] || log_start=$(stat -L -c %s "/proc/$own_pid/fd/2" 2>/dev/null) || log_start=0; }

# Whether the kernel killed a process of our step. Slurm then ends the job as OUT_OF_MEMORY, whatever its code.
batch_ran_out() {
    local kills
    count_oom_kills kills
    ((kills > oom_kills_before))
}

# count_oom_kills VARIABLE: since the step began, which in a pack is before the point did.
count_oom_kills() {
    local file key count
    printf -v "$1" 0
    [[ ${oom_files-} ]] || find_oom_files
    for file in "${oom_files[@]}"; do
        [[ -r $file ]] || continue
        while read -r key count; do [[ $key != oom_kill ]] || printf -v "$1" %s "$count"; done <"$file"
    done
} 2>/dev/null

find_oom_files() {
    local _ controllers path
    oom_files=(/dev/null)
    while IFS=: read -r _ controllers path; do
        [[ $path == */step_* && ,$controllers, =~ ^,,$|,memory, ]] || continue
        oom_files+=("/sys/fs/cgroup$path/memory.events" "/sys/fs/cgroup/memory$path/memory.oom_control")
    done </proc/self/cgroup
}

# The controller shows the worst end of a step: 253, or 0:125 in later releases. It may not have heard yet, and knows
# nothing of OverMemoryKill, so what Slurm wrote in the log counts too.
step_ran_out() {
    local step="StepId=$SLURM_JOB_ID\.[0-9a-z+]+" log=/proc/$own_pid/fd/2 said
    [[ ! $in_pack && $slurm_steps =~ ^(253|0:125)$ ]] && return
    [[ -f $log ]] || return
    said=$(tail -c "+$((log_start + 1))" "$log" | tail -c 65536 | tr -d '\0')
    [[ $said =~ oom.kill\ event[\(\)s]*\ in\ $step|$step\ exceeded\ memory\ limit ]] ||
        [[ $said =~ srun:\ error:\ [^\ ]+\ tasks?\ [-,0-9]+:\ Out\ Of\ Memory ]]
}
