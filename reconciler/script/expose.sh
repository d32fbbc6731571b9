# shellcheck shell=bash
# Sourced by the work's shell, between `modules` and `setup`, in a job with containers. It works out what they are to
# see, and does Pyxis's share of the work, whose containers srun itself starts.
# shellcheck source=reconciler/script/pulls.sh
source pulls.sh

declare -A _exported_before=()
for _name in $(compgen -e); do _exported_before[$_name]=${!_name}; done

# expose_variables NAME...: these, the job's own, and what `setup` exported, but for the host's search paths.
expose_variables() {
    local name names=("$@")
    for name in $(compgen -e); do
        case $name in
            PATH | LD_LIBRARY_PATH | LD_PRELOAD | PWD | OLDPWD | _) ;;
            RECONCILER_* | MATRIX_*) names+=("$name") ;;
            *) [[ ${_exported_before[$name]+set} && ${_exported_before[$name]} == "${!name}" ]] || names+=("$name") ;;
        esac
    done
    local IFS=,
    export RECONCILER_EXPORTS="${names[*]}"
}

# expose_folders BASE: the project's folders, and those of the work, outputs and inputs that lie elsewhere.
expose_folders() {
    local name path folders=("$1"/{blobs,files,inputs,state,work} "$SLURM_SUBMIT_DIR" "$PWD")
    folders+=("$RECONCILER_STATE" "$RECONCILER_FILES" "$(realpath -m -- "$1/work")" "$(realpath -m -- "$1/inputs")")
    for name in "${!RECONCILER_OUTPUT_@}" "${!RECONCILER_INPUT_@}"; do
        folders+=("${!name%/*}")
        [[ ${!name%/*} -ef $1/inputs ]] || continue
        while IFS= read -r path; do folders+=("${path%/*}"); done <"${!name}"
    done
    export RECONCILER_FOLDERS=''
    for path in "${folders[@]}"; do _expose_folder "$path"; done
    export RECONCILER_NONCE=$RANDOM$RANDOM
}

# An output's own folder may be for the work to make. Then the one above it is exposed, but never the host's system.
_expose_folder() {
    local path=$1 above=$1
    while [[ $above == /?* ]]; do
        [[ ,$RECONCILER_FOLDERS, == *,"$above",* ]] && return
        above=${above%/*}
    done
    [[ $path =~ /(blobs|files|inputs)$ && ! -d $path ]] && return
    while [[ $path == /?* && (! -d $path || $path == *[,:]*) ]]; do path=${path%/*}; done
    [[ $path =~ ^/(bin|dev|etc|lib|opt|proc|sys|usr|var)$ ]] && return
    [[ $path != /?* || ,$RECONCILER_FOLDERS, == *,"$path",* ]] || RECONCILER_FOLDERS+=${RECONCILER_FOLDERS:+,}$path
}

# pyxis_mounts MOUNT...: the value of --container-mounts.
pyxis_mounts() {
    local path folders mounts=()
    IFS=, read -ra folders <<<"$RECONCILER_FOLDERS"
    [[ ! -d /dev/infiniband || $* == */dev/infiniband* ]] || folders+=(/dev/infiniband)
    for path in "${folders[@]}"; do mounts+=("$path:$path"); done
    for path; do [[ $path == /* ]] && mounts+=("$path") || mounts+=("$PWD/$path"); done
    local IFS=,
    echo "${mounts[*]}"
}

# pyxis_pull REGISTRY SRUN_OPTION...: makes the named container on each node, for the work's step to use.
pyxis_pull() (
    if has_credentials; then
        ENROOT_CONFIG_PATH=$(mktemp -d "$RECONCILER_STATE/.enroot.XXXXXX") && export ENROOT_CONFIG_PATH
        trap 'rm -rf "$ENROOT_CONFIG_PATH"' EXIT
        machines=("$1")
        [[ $1 == docker.io ]] && machines=(auth.docker.io registry-1.docker.io)
        [[ $1 == nvcr.io ]] && machines+=(authn.nvidia.com)
        for machine in "${machines[@]}"; do
            printf 'machine %s login %s password %s\n' "${machine%:*}" "$REGISTRY_USERNAME" "$REGISTRY_PASSWORD"
        done >"$ENROOT_CONFIG_PATH/.credentials"
    fi
    with_retries srun "${@:2}" true </dev/null
)

# pyxis_remove NAME SRUN_OPTION...: not every site has Pyxis remove a job's named containers.
pyxis_remove() { timeout 60 srun "${@:2}" enroot remove --force "pyxis_$1" </dev/null &>/dev/null || true; }
