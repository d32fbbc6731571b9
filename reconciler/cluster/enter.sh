# shellcheck shell=bash
# enter.sh JOB NODE FOLDER COMMAND...: runs a command inside a running job's allocation, beside its work.
job=$1 options=(--overlap --nodes=1 --ntasks=1 --mpi=none --export=ALL --job-name=shell "--chdir=$3")
[[ ! $2 ]] || options+=("--nodelist=$2")
[[ ! -t 0 || ! -t 1 ]] || options+=(--pty)

# We may be inside another job, whose settings srun would take for its own.
unset "${!SQUEUE_@}" "${!SRUN_@}"
for name in "${!SLURM_@}"; do
    [[ $name =~ ^SLURM_(CONF|CONF_SERVER|CLUSTERS|JWT|SACK_SOCKET|SACK_KEY|ROOT|HOME|DIR|PATH)$ ]] || unset "$name"
done

# srun knows an array's task only by an id of its own.
if [[ $job == *_* ]]; then
    job=$(squeue --noheader "--jobs=$job" --Format=JobID:) || exit
    job=${job##*$'\n'}
fi
exec srun "--jobid=${job// /}" "${options[@]}" "${@:4}"
