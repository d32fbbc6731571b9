# shellcheck shell=bash disable=SC1090,SC1091,SC2154
# Gives this bash the environment of a login, then runs login_setup. The caller sets __local, __hide and __setup,
# and defines `__finish STATUS`, which is called after each of the two.
# Start-up files are sourced here, and not by bash itself, so that they cannot read the session's input.

# Puts the folders of $1 first in PATH, and then those of $2 that it lacks.
__merge_path() {
    local folder rest=$2:
    PATH=$1
    while [[ $rest ]]; do
        folder=${rest%%:*} rest=${rest#*:}
        [[ -z $folder || :$PATH: == *:"$folder":* ]] || PATH+=:$folder
    done
}

# A user of tcsh, fish or zsh may have set Slurm's PATH in that shell's own login files only.
__import_own_login() {
    local entry path=$PATH started='' flags=(-l -c)
    local report='/usr/bin/printf "\0%s\0" RECONCILER; /usr/bin/env -0; /usr/bin/printf "%s\0" RECONCILER'
    case ${SHELL##*/} in
        csh | tcsh) # These refuse -l beside -c.
            flags=(-c)
            report=$'if (-r /etc/csh.login) source /etc/csh.login\nif (-r ~/.login) source ~/.login\n'$report ;;
        fish | zsh) ;;
        *) return ;;
    esac
    while IFS= read -r -d '' entry; do
        case $started:$entry in
            :RECONCILER) started=1 ;;
            1:RECONCILER) break ;; # No waiting for the end of the pipe, which an agent just started may hold.
            1:PWD=* | 1:SHLVL=* | 1:_=*) ;;
            1:*) export "${entry?}" 2>/dev/null ;;
        esac
    done < <("$SHELL" "${flags[@]}" "$report")
    __merge_path "$PATH" "$path"
}

# Scripts rely on bash's defaults, whatever the user prefers.
__restore_defaults() {
    set +aefuvxCE +o pipefail +o posix
    shopt -u expand_aliases failglob nocaseglob nocasematch nullglob dotglob xpg_echo
    trap - DEBUG ERR EXIT RETURN
    unset CDPATH GLOBIGNORE
    IFS=$' \t\n'
}

# Inside a job, these describe that job. The jobs that we submit would inherit them, and their srun would obey them.
__leave_job() {
    local name
    local sizes='N(NODES|PROCS|TASKS)|(CPUS|GPUS|MEM|NTASKS|SHARDS|TASKS|THREADS|TRES)_(ON|PER)_|GPUS|OVERCOMMIT|HET_|PACK_'
    local places='NODE|GTIDS|(PROC|LOCAL)ID|TASK_PID|TOPOLOGY_|DIST|LAUNCH_|SRUN_|PTY_|(WORKING_)?CLUSTER(_NAME)?$'
    local others='JOB|STEP|ARRAY_|SUBMIT_|RESTART_|EXPORT_ENV|GET_USER_ENV|OPEN_MODE|UMASK|PRIO_|RLIMIT_|CONTAINER'
    local bindings='(CPU|MEM|GPU|TRES)_BIND|(GPU|TRES)_FREQ|PROFILE|NETWORK|OOM_KILL|PMI2_|PMIX_MAPPING|PMIXP_'
    for name in "${!SLURM_@}"; do
        [[ ! $name =~ ^SLURM_($sizes|$places|$others|$bindings) ]] || unset "$name"
    done
    unset "${!SLURMD_@}" "${!SRUN_@}" "${!SBATCH_MEM_BIND@}" PMI_{FD,JOBID,RANK,SIZE} PMIX_{NAMESPACE,RANK}
    unset CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES GPU_DEVICE_ORDINAL ZE_AFFINITY_MASK
}

__refuse_old_bash() {
    [[ $BASH_VERSION =~ ^([0-3]\.|4\.[0-3]\.) ]] || return 0
    echo "bash is $BASH_VERSION there, and reconciler needs 4.4 or later." >&2
    __finish 1
    exit 1
}

__path=$PATH __folder=$PWD
[[ $__local && ${SLURM_JOB_ID-} ]] && __leave_job
[[ $__local ]] && __exports=$(export -p)
enable -n exec # A profile that ends in `exec zsh` would take the session with it.
{
    [[ -r /etc/profile ]] && . /etc/profile
    for __profile in ~/.bash_profile ~/.bash_login ~/.profile; do
        [[ -r $__profile ]] && { . "$__profile"; break; }
    done
} </dev/null >/dev/null || true
enable exec
__restore_defaults
builtin cd "$__folder" || true

if [[ $__local ]]; then
    __login_path=$PATH
    eval "$__exports" 2>/dev/null
    __merge_path "$__path" "$__login_path"
    unset -v "${__hide[@]}" "${!RECONCILER_@}" 2>/dev/null
else
    __merge_path "$PATH" "$__path"
    __import_own_login </dev/null
fi
if ! declare -F module >/dev/null && [[ -r ${MODULESHOME-}/init/bash ]]; then
    . "$MODULESHOME/init/bash" </dev/null >/dev/null
fi
__refuse_old_bash
__finish 0

# Any of login_setup's own commands fails it. `set -e` would also judge the insides of the site's scripts.
__failed=0
trap '__finish "$(($? ? $? : 1))"' EXIT
trap '__status=$?; [[ ${BASH_SOURCE[0]-} ]] || __failed=$__status' ERR
eval "$__setup" </dev/null
__restore_defaults
__finish "$__failed"
