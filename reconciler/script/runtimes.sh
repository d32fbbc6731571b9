# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with container.sh, of which it is a part.
# How Apptainer and Podman pull an image, and how each is told to run it.
source pulls.sh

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
    # Without the user's other groups, a project's shared folders are closed. Only crun can keep them.
    ((EUID == 0)) || has_arg --group-add || command+=(--group-add=keep-groups)
    has_arg '--log-driver' || command+=(--log-driver=none)
    has_gpus && ! has_arg --gpus && [[ ${args[*]} != *@(.com/gpu|/dev/nvidia|/dev/kfd|/dev/dri)* ]] &&
        command+=(--device nvidia.com/gpu=all)
    for mount in "${mounts[@]}"; do
        [[ $mount == /dev/* && $mount != /dev/shm* ]] && command+=(--device "$mount") || command+=(--volume "$mount")
    done
    command+=("${args[@]}")
    [[ -d $image ]] && command+=(--rootfs "$image:O") || command+=("$image")
}
