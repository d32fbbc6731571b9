# shellcheck shell=bash disable=SC2154 # `folder` and `in_array` are from attempt.sh.
# A point of a matrix is a job of its own, though it travels in an array. But the array's last task has the array's
# id, so to Slurm's commands its SLURM_JOB_ID means every point. That one point gets them by way of `by_own_id`.

guard_siblings() {
    local name commands=$folder/commands.$SLURM_JOB_ID
    [[ $in_array && ! $in_pack && $SLURM_JOB_ID == "${SLURM_ARRAY_JOB_ID-}" ]] || return 0
    mkdir -p "$commands" || return
    # shellcheck disable=SC2016 # The new script expands it.
    printf '#!/bin/bash -p\n%s\nby_own_id %s %s "$@"\n' "$(declare -f by_own_id names_a_job)" "$SLURM_JOB_ID" "$ref" \
        >"$commands/.script" && chmod +x "$commands/.script" || return
    for name in sacct sbatch scancel scontrol squeue; do ln -sfn .script "$commands/$name" || return; done
    scratch+=("$commands"/* "$commands/.script" "$commands")
    variables+=("PATH=$commands:$(work_path)")
}

work_path() {
    local entry path=${PATH%:/usr/bin:/bin}
    for entry in "${variables[@]}"; do [[ $entry != PATH=* ]] || path=${entry#*=}; done
    printf %s "$path"
}

# by_own_id ID REF ARGUMENT...: runs the command that this script is named after, with REF wherever ID names a job.
by_own_id() {
    local id=$1 ref=$2 word previous='' words=() real
    for word in "${@:3}"; do
        if names_a_job "$previous" "$word" && [[ $word =~ ^(.*[=:,]|-j)?$id([,:.].*)?$ ]]; then
            word=${BASH_REMATCH[1]}$ref${BASH_REMATCH[2]}
        fi
        words+=("$word") previous=$word
    done
    while IFS= read -r real; do
        [[ -e ${real%/*}/.script ]] || exec "$real" "${words[@]}"
    done < <(type -aP "${0##*/}")
    echo "${0##*/}: command not found" >&2
    exit 127
}

# names_a_job PREVIOUS WORD
names_a_job() {
    case ${0##*/} in
        scancel) [[ $2 != -* && $1 != -s && $1 != --signal ]] ;;
        scontrol) [[ $2 != *=* || ${2,,} =~ ^job(id)?= ]] ;;
        sbatch) [[ $2 =~ ^(--dep[a-z]*=|-d)?after[a-z]*: ]] ;;
        *) [[ $1 =~ ^(-[a-z]*j|--jobs?)$ || $2 =~ ^(-j|--jobs?=) ]] ;;
    esac
}
