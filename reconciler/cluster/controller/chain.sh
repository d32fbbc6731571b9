# shellcheck shell=bash disable=SC2154
# Keeps exactly one job of the controller in the queue. The caller sets folder, name, every and options.
# All its jobs have one name and `--dependency=singleton`, so Slurm runs one at a time, and that one sees to the rest.

# Runs one of Slurm's commands, free of the enclosing job and of any setting that would change its meaning.
slurm() (
    unset "${!SQUEUE_@}" "${!SACCT_@}" "${!SCANCEL_@}" "${!SCONTROL_@}" SBATCH_WAIT SBATCH_ARRAY_INX SBATCH_TEST_ONLY
    for variable in "${!SLURM_@}"; do
        [[ $variable =~ ^SLURM_(CONF|CONF_SERVER|SACK_SOCKET|SACK_KEY|ROOT|HOME|DIR|PATH)$ ]] || unset "$variable"
    done
    exec "$@" </dev/null
)

# links STATES: the ids of the chain's jobs in those states, oldest first. It fails if Slurm does not answer.
links() {
    local listed id workdir
    listed=$(slurm squeue --me --all --noheader --name="$name" --states="$1" --sort=i --format='%i %Z') || return
    while read -r id workdir; do
        [[ $workdir != "$folder" ]] || echo "$id"
    done <<<"$listed"
}

# submit SECONDS: queues a job to begin after so long. It keeps its own log, as Slurm fails a job that cannot open one.
submit() {
    slurm sbatch "${options[@]}" --job-name="$name" --chdir="$folder" --output=/dev/null --error=/dev/null \
        --dependency=singleton --begin="now+$1" "$folder/job.sh"
}

# Leaves one job in the queue. sbatch can fail and yet queue its job, so the queue is read before every try.
# Of several the newest stays, since `install` queues a job and then cancels the older ones.
queue_successor() {
    local listed queued
    listed=$(links PENDING) || return
    mapfile -t queued < <(printf %s "$listed")
    ((${#queued[@]} < 2)) || slurm scancel "${queued[@]::${#queued[@]}-1}"
    ((${#queued[@]})) || submit $((every > SECONDS ? every - SECONDS : 0)) >/dev/null
}
