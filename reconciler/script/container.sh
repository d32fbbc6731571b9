#!/bin/bash
# container.sh --runtime=R --image=I --inside=FILE [--part=N --signal=S --workdir=W --mount=M... --arg=A...] -- COMMAND...
# Runs one task in Apptainer, Singularity or Podman. expose.sh has named the variables and folders that it is to see.
# shellcheck disable=SC2317,SC2329 # Functions that only traps, `spawn` and `with_retries` call are in use all the same.
# shellcheck source=reconciler/script/signals.sh
source signals.sh
# shellcheck source=reconciler/script/pulls.sh
source pulls.sh

runtime='' image='' inside='' part=0 signal='' workdir=$PWD mounts=() args=() command=() struck=''
while [[ $1 != -- ]]; do
    case $1 in
        --mount=/*) mounts+=("${1#*=}") ;;
        --mount=*) mounts+=("$PWD/${1#*=}") ;;
        --arg=*) args+=("${1#*=}") ;;
        *) declare "${1#--}" ;;
    esac
    shift
done
shift

# The tasks of a node share a folder, in which the first of them leaves the image.
tasks=(0) rank=0
[[ ! ${SLURM_STEP_ID-} ]] || { IFS=, read -ra tasks <<<"$SLURM_GTIDS" && rank=$SLURM_LOCALID; }
readonly shared=${SLURM_TMPDIR:-${TMPDIR:-/tmp}}/reconciler-$RECONCILER_NONCE.$part.${SLURMD_NODENAME-}
readonly scratch=$shared/task.$rank

fail() {
    say "$1"
    exit 1
}

clean_up() {
    local gone
    ((rank > 0)) || [[ -e $shared/ready ]] || : >"$shared/failed"
    chmod -R u+rwX "$scratch" && rm -rf "$scratch"
    : >"$shared/gone.$rank"
    gone=("$shared"/gone.*)
    ((${#gone[@]} < ${#tasks[@]})) || rm -rf "$shared"
} 2>/dev/null

# has_arg PATTERN: whether the manifest's `args` hold such an option.
has_arg() {
    local arg
    for arg in "${args[@]}"; do [[ $arg =~ ^($1)(=|$) ]] && return; done
    return 1
}

has_gpus() { [[ ${SLURM_GPUS_ON_NODE:-0} != 0 || ${SLURM_STEP_GPUS-} || (! ${SLURM_STEP_ID-} && ${SLURM_JOB_GPUS-}) ]]; }

# Each of these two prints what the runtime is to run.
pull_apptainer() {
    if has_credentials; then
        export "${runtime^^}_DOCKER_USERNAME=$REGISTRY_USERNAME" "${runtime^^}_DOCKER_PASSWORD=$REGISTRY_PASSWORD"
    fi
    with_retries "$runtime" pull --force "$@" "$shared/image.sif" "$image" >&2 && echo "$shared/image.sif"
}

pull_podman() {
    local auth name=${image#docker://}
    podman image exists "$name" 2>/dev/null && echo "$name" && return
    [[ $image == docker://* ]] || { podman pull --quiet "$@" "$image"; return; }
    [[ $name =~ ^([^/]*[.:][^/]*|localhost)/ ]] || name=docker.io/$name
    if has_credentials; then
        auth=$(printf %s "$REGISTRY_USERNAME:$REGISTRY_PASSWORD" | base64 -w 0)
        printf '{"auths": {"%s": {"auth": "%s"}}}' "${name%%/*}" "$auth" >"$scratch/auth.json"
        export REGISTRY_AUTH_FILE=$scratch/auth.json
    fi
    with_retries podman pull --quiet "$@" "$name"
}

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
        ("pull_$family" "${options[@]}" >"$shared/name" 9>&-) || fail "the image $image could not be pulled."
        rm -f "$scratch/auth.json"
        : >"$shared/ready"
    fi
    until [[ -e $shared/ready ]]; do
        [[ -e $shared/failed || $struck ]] && exit 1
        sleep 0.3
    done
    read -r image <"$shared/name"
}

write_variables() {
    local name names
    IFS=, read -ra names <<<"$RECONCILER_EXPORTS"
    names+=(RECONCILER_SCRATCH "${!SLURM@}" "${!SRUN_@}" "${!PMI@}" {CUDA,ROCR}_VISIBLE_DEVICES ZE_AFFINITY_MASK)
    for name in "${names[@]}"; do
        [[ ! ${!name+set} ]] || printf '%s=%s\0' "$name" "${!name}"
    done >"$scratch/variables"
}

compose_apptainer() {
    local mount
    command=("$runtime" exec --pwd "$workdir")
    has_arg '--workdir|-W' || command+=(--workdir "$scratch/session")
    has_arg '--overlay|-o|--writable|-w|--writable-tmpfs' || command+=(--writable-tmpfs)
    has_gpus && ! has_arg '--nv|--nvccli|--rocm|--no-nv|--intel-hpu|--device' && command+=(--nv)
    for mount in "${mounts[@]}"; do command+=(--bind "$mount"); done
    command+=("${args[@]}" "$image")
}

# A job has no systemd session, and systemd would take the container out of the job's cgroup.
compose_podman() {
    local mount
    command=(podman run --rm --interactive --pull=never --entrypoint= --workdir "$workdir")
    has_arg '--cgroups|--cgroup-manager' || command+=(--cgroup-manager=cgroupfs)
    has_arg '--net|--network' || command+=(--network=host)
    if ! has_arg '--ipc|--shm-size'; then # Tasks talk through shared memory, of which Podman would give them 64 MB.
        [[ -d /dev/mqueue ]] && command+=(--ipc=host) || command+=(--volume /dev/shm:/dev/shm)
    fi
    has_arg '--log-driver' || command+=(--log-driver=none)
    has_gpus && ! has_arg --gpus && [[ ${args[*]} != *@(.com/gpu|/dev/nvidia|/dev/kfd|/dev/dri)* ]] &&
        command+=(--device nvidia.com/gpu=all)
    for mount in "${mounts[@]}"; do
        [[ $mount == /dev/* && $mount != /dev/shm* ]] && command+=(--device "$mount") || command+=(--volume "$mount")
    done
    command+=("${args[@]}")
    [[ -d $image ]] && command+=(--rootfs "$image:O") || command+=("$image")
}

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

[[ $runtime == podman ]] && family=podman || family=apptainer
type -P "$runtime" >/dev/null || fail "$runtime is not on the PATH of ${SLURMD_NODENAME-this node}. Load it under \`modules\`."
mkdir -m 700 "$shared" 2>/dev/null
[[ -O $shared && ! -L $shared ]] || fail "cannot make the scratch folder $shared."
trap clean_up EXIT
mkdir "$scratch" "$scratch"/{session,scratch} && cp "$inside" "$scratch/inside.sh" && mkfifo "$scratch/lifeline" || exit
exec 9<>"$scratch/lifeline"
trap 'interrupted=1 struck=1' TERM ${signal:+"$signal"}
trap 'interrupted=1; echo >&9' URG

export RECONCILER_SCRATCH=$scratch/scratch
find_image
[[ $struck ]] && exit 143
write_variables || exit
add_mounts
"compose_$family"
start() { exec "${command[@]}" bash "$scratch/inside.sh" "$scratch" "$signal" "$@" 9>&-; }
spawn start "$@"
await_child
