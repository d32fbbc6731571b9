#!/bin/bash -p
# container.sh --runtime=R --image=I --inside=FILE --kind=K [--part=N --signal=S --workdir=W --mount=M... --arg=A...] -- COMMAND...
# Runs one task in Apptainer, Singularity or Podman. expose.sh has named the variables and folders that it is to see.
# shellcheck disable=SC2034,SC2317,SC2329 # Its parts share variables, and traps and events call functions.
source supervise.sh
source bell.sh
source report.sh
source runtimes.sh

runtime='' image='' inside='' kind='' part=0 signal='' workdir=$PWD mounts=() args=() command=() work=()
family='' tasks=(0) rank=0 shared='' scratch='' report_file=${RECONCILER_REPORT-}

read_arguments() {
    while [[ $1 != -- ]]; do
        case $1 in
            --mount=/*) mounts+=("${1#*=}") ;;
            --mount=*) mounts+=("$PWD/${1#*=}") ;;
            --arg=*) args+=("${1#*=}") ;;
            *) declare -g "${1#--}" ;;
        esac
        shift
    done
    work=("${@:2}")
    [[ $runtime == podman ]] && family=podman || family=apptainer
}

fail() {
    say "$1"
    report failed 1
    stop_listening
    exit 1
}

# The tasks of a node share a folder, in which the first of them leaves the image.
make_scratch() {
    [[ ! ${SLURM_STEP_ID-} ]] || { IFS=, read -ra tasks <<<"$SLURM_GTIDS" && rank=$SLURM_LOCALID; }
    shared=${SLURM_TMPDIR:-${TMPDIR:-/tmp}}/reconciler-$RECONCILER_NONCE.$part.${SLURMD_NODENAME-}
    scratch=$shared/task.$rank
    mkdir -m 700 "$shared" 2>/dev/null
    [[ -O $shared && ! -L $shared ]] || return
    trap 'clean_up; finish_output' EXIT
    mkdir "$scratch" "$scratch"/{session,scratch} && cp "$inside" "$scratch/inside.sh" && mkfifo "$scratch/lifeline"
}

clean_up() {
    local gone
    end_work
    stop_listening
    ((rank > 0)) || [[ -e $shared/ready ]] || : >"$shared/failed"
    chmod -R u+rwX "$scratch" && rm -rf "$scratch"
    : >"$shared/gone.$rank"
    gone=("$shared"/gone.*)
    ((${#gone[@]} < ${#tasks[@]})) || rm -rf "$shared"
} 2>/dev/null

find_image() {
    local arg options=()
    if [[ $image == /* || $image == ./* ]]; then
        [[ -e $image ]] || fail "the image $image is not there on ${SLURMD_NODENAME-this node}."
        [[ $image == /* ]] || image=$PWD/${image#./}
        return
    fi
    if ((rank == 0)); then
        for arg in "${args[@]}"; do
            [[ $arg =~ ^--(no-?https$|disable-cache$|tls-verify|(arch|authfile|cert-dir|platform)=) ]] && options+=("$arg")
        done
        ("pull_$family" "${options[@]}" >"$shared/name") || fail "the image $image could not be pulled."
        rm -f "$scratch/auth.json"
        : >"$shared/ready"
    fi
    until [[ -e $shared/ready ]]; do
        [[ -e $shared/failed || ${heard[TERM]-} ]] && exit 1
        sleep 0.3
    done
    read -r image <"$shared/name"
}

write_variables() {
    local entry name
    while IFS= read -rd '' entry; do
        name=${entry%%=*}
        [[ ,$RECONCILER_EXPORTS, == *,"$name",* || $name =~ ^(SLURM|SRUN_|PMI|(CUDA|ROCR)_VISIBLE_DEVICES$|ZE_AFFINITY_MASK$) ]] &&
            printf '%s\0' "$entry"
    done </proc/self/environ
    printf '%s\0' "RECONCILER_SCRATCH=$scratch/scratch"
} >"$scratch/variables"

# The manifest's own mounts come last, and win over one of ours with the same target.
add_mounts() {
    local path folders own=("${mounts[@]}")
    IFS=, read -ra folders <<<"$RECONCILER_FOLDERS"
    [[ -d /dev/infiniband ]] && folders+=(/dev/infiniband)
    mounts=()
    for path in "${folders[@]}" "$scratch"; do
        [[ " ${own[*]} " == *:"$path"[:\ ]* ]] || mounts+=("$path:$path")
    done
    mounts+=("${own[@]}")
}

# The runtime would die of some signals and pass on others. What reached every process needs no word from us.
take_signal() { [[ $2 == all ]] || echo "$1 $2" >&9; }

become_runtime() { become "${command[@]}" bash -p "$scratch/inside.sh" "$scratch" "$kind" "$signal" "${work[@]}" 9>&-; }

main() {
    open_events
    hear_signals
    join_watchdog
    listen_to_srun
    read_arguments "$@"
    type -P "$runtime" >/dev/null || fail "$runtime is not on the PATH of ${SLURMD_NODENAME-this node}. Load it under \`modules\`."
    make_scratch || fail "cannot make the scratch folder $shared."
    find_image
    [[ ! ${heard[TERM]-} ]] || exit 143
    write_variables || fail "cannot write to $scratch."
    add_mounts
    "compose_$family"
    exec 9<>"$scratch/lifeline"
    start_work become_runtime || exit
    supervise
    ((code == 0)) || report failed "$code"
    exit "$code"
}

isolate_shell
main "$@"
