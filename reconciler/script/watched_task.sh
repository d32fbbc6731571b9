# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the task's program.
# The watchdog's part in each task that srun starts. task.sh and container.sh source this if the job has one.
#
# Slurm holds a task's output back until the line is finished, and a progress bar never finishes one. `--unbuffered`
# would mix the tasks' lines. So the output passes a `tee`, and what is held back is copied to RECONCILER_BAR.
source shared_files.sh
source survivors.sh

tees=() listed=''
variables+=(RECONCILER_WATCHDOG RECONCILER_BAR)

copy_through() {
    take_shelter
    exec tee >(copy_bars >/dev/null) 2>/dev/null
}

# It reads as fast as `cat`, starts nothing while the task is silent, and never waits for the file system.
copy_bars() {
    local start text writer=0
    while IFS= LC_ALL=C read -r -N 1 start; do
        text=$start$(timeout --foreground --signal=KILL 1 cat | tail -c 1024 | tr -d '\0'; echo .)
        text=${text%.} text=${text##*$'\n'}
        if [[ ! $text ]] || is_alive "$writer"; then continue; fi
        printf '%s\n' "$text" >"$RECONCILER_BAR" &
        writer=$!
    done
}

# Slurm kills what a task leaves running, so its last words must be through before it exits.
finish_output() {
    local pid until=$((SECONDS + 10))
    exec >/dev/null 2>&1
    [[ ! $witnesses ]] || exec {witnesses}>&- # They end at that, and let go of the output too.
    for pid in "${tees[@]}"; do
        while is_alive "$pid" && ((SECONDS < until)); do sleep 0.05; done
    done
}

# The wrapper cannot see the processes of other nodes, so each task names its own, before it passes the signal on.
on_bell() {
    if [[ ! $listed ]] && exists "$RECONCILER_REPORT.stalled"; then
        listed=1
        sheltered list_survivors "in task $SLURM_PROCID on $SLURMD_NODENAME"
        forward CONT group
    fi
    take_bell "$@"
}

if [[ ${RECONCILER_BAR-} ]]; then
    exec > >(copy_through)
    tees+=("$!")
    exec 2> >(copy_through >&2)
    tees+=("$!")
    trap finish_output EXIT
fi
