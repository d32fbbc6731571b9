# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with attempt.sh, of which it is a part.
# Runs `node_check` on each of the job's nodes, and ends the job if one fails it.
source controller.sh
source environment.sh
source pulse.sh

CHECK_PATIENCE=300
bad_nodes=''

# What runs on each node. It says how the check went, and exits 0, so that srun ends no other node's.
# shellcheck disable=SC2016 # That node's shell expands it.
CHECK_ONE='bash -eo pipefail -c "$1" node_check >&2 && echo "passed $SLURMD_NODENAME" || echo "failed $SLURMD_NODENAME"'

# A line for each part of the job, with its nodes.
node_lists() {
    local group name
    [[ ${SLURM_HET_SIZE-} ]] || echo "$SLURM_JOB_NODELIST"
    for ((group = 0; group < ${SLURM_HET_SIZE:-0}; group++)); do
        name=SLURM_JOB_NODELIST_HET_GROUP_$group
        echo "${!name}"
    done
}

# check_part GROUP COUNT. A job of one node spends no step on it.
check_part() (
    local name step=()
    if (($2 > 1)) || [[ ${SLURM_HET_SIZE-} ]]; then
        step=(srun ${SLURM_HET_SIZE:+"--het-group=$1"} "--nodes=$2" "--ntasks=$2" --ntasks-per-node=1 --job-name=node_check)
        step+=(--overlap --mpi=none --cpu-bind=none --export=ALL --kill-on-bad-exit=0 --wait=0)
        for name in "${!SLURM_@}" "${!SRUN_@}"; do finds_the_job "$name" || variables+=("$name"); done
    fi
    cd "$workdir" && become "${step[@]}" bash -p -c "$CHECK_ONE" node_check "$node_check" </dev/null
)

check_parts() {
    local list group=0
    start_pulse
    while read -r list; do
        check_part $((group++)) "$(scontrol show hostnames "$list" | wc -l)"
    done <<<"$(node_lists)"
    stop_pulse
}

# Fills `answers`, by node. A check that hangs, as one of a broken GPU can, may be past killing, so none is waited for.
hear_answers() {
    local replies answer node deadline=$((SECONDS + CHECK_PATIENCE))
    exec {replies}< <(check_parts)
    while ((SECONDS < deadline)) && read -r -u "$replies" answer node; do
        [[ ! $node ]] || answers[$node]=$answer
        [[ ! ${heard[TERM]-} ]] || hear_early_term
    done
    exec {replies}<&-
}

# A node that gave no answer is at fault only if another gave one. Otherwise it may be srun that failed.
check_nodes() {
    local -A answers=()
    local node nodes
    hear_answers
    [[ ! ${heard[TERM]-} ]] || hear_early_term
    mapfile -t nodes < <(scontrol show hostnames "$(node_lists | paste -sd ,)")
    for node in "${nodes[@]}"; do
        [[ ${answers[$node]-} == passed ]] || bad_nodes+=${bad_nodes:+,}$node
    done
    [[ $bad_nodes || ${#answers[@]} == 0 ]] || return 0
    [[ ${#answers[@]} != 0 || ${#nodes[@]} == 1 ]] || bad_nodes=''
    say "node_check ${bad_nodes:+failed on }${bad_nodes:-could not be run}, so the work was not started"
    conclude_if_interrupted
    verdict=bad_node
    conclude
}
