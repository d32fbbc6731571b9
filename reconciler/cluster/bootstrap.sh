# shellcheck shell=bash disable=SC2154
# The batch script of a job that is submitted over REST, which can make no folder and hands on no login.
# bootstrap.py sets the variables. It puts the files in place, opens the logs, logs in, and becomes the wrapper.

# Until the wrapper has its traps, a checkpoint signal must not end the job.
trap : USR1 USR2

fail() {
    echo "reconciler: $1" >&2
    exit 1
}

# Files are named by content, so one that is there is right. Each appears whole, even while other tasks do the same.
place() {
    local draft=$2.$SLURM_JOB_ID.$$
    [[ -e $2 ]] && return
    [[ -d ${2%/*} ]] || mkdir -p -- "${2%/*}" || return
    ln -- "$1" "$2" 2>/dev/null || [[ -e $2 ]] || { cp -p -- "$1" "$draft" && mv -f -- "$draft" "$2"; }
}

# The archive ends this script, and its Nth file belongs at paths[N]. Of a large array, only the first tasks unpack it.
unpack() (
    [[ -e $unpacked ]] && exit
    mkdir -p -- "${unpacked%/*}" && stage=$(mktemp -d "${unpacked%/*}/.incoming.XXXXXX") || exit
    trap 'rm -rf "$stage"' EXIT
    set -o pipefail
    tail -c "$archive_size" "$0" | base64 -d | tar -xzm --no-same-owner -f - -C "$stage" || exit
    for i in "${!paths[@]}"; do place "$stage/$i" "${paths[i]}" || exit; done
    : >"$unpacked"
)

# A folder with /./ in it is made only if what is before that exists: a missing workdir is a fault.
make_folders() {
    local path
    for path in "${folders[@]}"; do
        [[ -d $path || ($path == */./* && ! -d ${path%%/./*}) ]] || mkdir -p -- "$path"
    done
}

# log_name PATTERN: what Slurm would have made of it.
log_name() {
    local rest=$1 name='' value width
    while [[ $rest =~ ^([^%]*)%([0-9]{0,2})(.)(.*)$ ]]; do
        case ${BASH_REMATCH[3]} in
            %) value=% ;;
            A) value=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID} ;;
            a) value=${SLURM_ARRAY_TASK_ID:-4294967294} ;;
            b) value=$((${SLURM_ARRAY_TASK_ID:-0} % 10)) ;;
            j | J) value=$SLURM_JOB_ID ;;
            N) value=$SLURMD_NODENAME ;;
            n | t) value=0 ;;
            s) value='batch' ;;
            u) value=$USER ;;
            x) value=$SLURM_JOB_NAME ;;
            *) value=%${BASH_REMATCH[2]}${BASH_REMATCH[3]} ;;
        esac
        name+=${BASH_REMATCH[1]} width=$((10#0${BASH_REMATCH[2]})) rest=${BASH_REMATCH[4]}
        while [[ $value != *[^0-9]* ]] && ((${#value} < width && ${#value} < 10)); do value=0$value; done
        name+=$value
    done
    printf %s "$name$rest"
}

# Slurm opens the logs before any script runs, and could not have while their folder was missing.
open_logs() {
    local out err
    out=$(log_name "$stdout") err=$(log_name "${stderr:-$stdout}")
    [[ $append ]] || { : >"$out" && : >"$err"; } || return
    exec >>"$out" 2>>"$err"
}

# What sshd would have set. A node that cannot look the user up keeps the defaults.
introduce_user() {
    local _ home shell
    export USER=${SLURM_JOB_USER:-$(id -un)}
    IFS=: read -r _ _ _ _ _ home shell < <(getent passwd "$USER")
    export LOGNAME=$USER HOME=${home:-$known_home} SHELL=${shell:-/bin/bash}
}

introduce_user
if [[ $unpacked ]]; then
    make_folders
    open_logs || exit 1
    unpack || fail "cannot unpack the job's files. Are root and work_root yours, and is there room?"
fi
# Files that were written on another node can take a while to show here.
for _ in {1..60}; do
    [[ -e $wrapper ]] && exec "${command[@]}"
    ls "${wrapper%/*}" &>/dev/null
    sleep 1
done
fail "$wrapper is not there. Is reconciler's root on a file system that this node shares?"
