# shellcheck shell=bash
# Sourced by the work's shell, between `modules` and `setup`, in a job with containers. It works out what they are to
# see, and does Pyxis's share of the work, whose containers srun itself starts.

declare -A _exported_before=()
for _name in $(compgen -e); do _exported_before[$_name]=${!_name}; done

# expose_variables NAME...: these, the job's own, and what `setup` exported, but for the host's search paths.
# A local of ours would hide the user's variable of that name, hence the underscores.
expose_variables() {
    local _name _names=("$@")
    for _name in $(compgen -e); do
        case $_name in
            PATH | LD_LIBRARY_PATH | LD_PRELOAD | PWD | OLDPWD | _) ;;
            RECONCILER_* | MATRIX_*) _names+=("$_name") ;;
            *) [[ ${_exported_before[$_name]+set} && ${_exported_before[$_name]} == "${!_name}" ]] || _names+=("$_name") ;;
        esac
    done
    local IFS=,
    export RECONCILER_EXPORTS="${_names[*]}"
}

# expose_folders BASE: the project's folders, and those of the work, outputs and inputs that lie elsewhere.
expose_folders() {
    local name path folders=("$1"/{blobs,files,inputs,state,work} "$SLURM_SUBMIT_DIR" "$PWD" "${RECONCILER_REPORT%/*}")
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

# pyxis_log_in REGISTRY: gives Enroot the registry's credentials, beside the user's own settings, until steps.sh
# removes them. Enroot finds the user by the registry's host, and curl the password by that of its token service,
# which only the registry knows. Enroot has a shell expand the password of a `machine`, so that one goes by name.
pyxis_log_in() {
    local own=${ENROOT_CONFIG_PATH:-${XDG_CONFIG_HOME:-$HOME/.config}/enroot} each
    export ENROOT_TRANSFER_RETRIES=${ENROOT_TRANSFER_RETRIES:-3}
    [[ ${REGISTRY_USERNAME-} && ${REGISTRY_PASSWORD-} ]] || return 0
    export ENROOT_CONFIG_PATH=$RECONCILER_REPORT.enroot
    mkdir -m 700 "$ENROOT_CONFIG_PATH"
    for each in "$own"/*.d; do [[ ! -e $each ]] || ln -s "$each" "$ENROOT_CONFIG_PATH"; done
    {
        # shellcheck disable=SC2016 # For Enroot to expand.
        printf 'machine %s login %s password $REGISTRY_PASSWORD\n' "${1%:*}" "$REGISTRY_USERNAME"
        printf 'default login %s password %s\n' "$REGISTRY_USERNAME" "$REGISTRY_PASSWORD"
    } >"$ENROOT_CONFIG_PATH/.credentials"
}
