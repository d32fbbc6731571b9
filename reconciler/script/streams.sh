# shellcheck shell=bash disable=SC2154 # Its variables are the recipe's.
# Opens the streams that Slurm could not: it opens them before any folder is made or any file is unpacked.

# read_hostname VARIABLE: the short one. Slurm sets HOSTNAME to the node's name, which need not be the host's.
read_hostname() {
    local _
    IFS=. read -r "$1" _ </proc/sys/kernel/hostname
}

# file_name VARIABLE PATTERN: what Slurm would make of it. See slurm/filenames.py.
file_name() {
    local rest=$2 name='' digits letter value width
    while [[ $rest == *%?* ]]; do
        name+=${rest%%\%*} rest=${rest#*%}
        case $rest in
            [0-9][0-9]?*) digits=${rest::2} ;;
            [0-9]?*) digits=${rest::1} ;;
            *) digits='' ;;
        esac
        width=$((10#0$digits)) letter=${rest:${#digits}:1} rest=${rest:${#digits}+1}
        case $letter in
            A) value=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID} ;;
            a) value=${SLURM_ARRAY_TASK_ID:+$slot} value=${value:-4294967294} ;;
            b) value=$((${SLURM_ARRAY_TASK_ID:-0} % 10)) ;;
            j | J) value=$SLURM_JOB_ID ;;
            n | t) value=0 ;;
            N) read_hostname value && width=0 ;;
            s) value='batch' width=0 ;;
            u) value=${SLURM_JOB_USER:-$USER} width=0 ;;
            x) value=$SLURM_JOB_NAME width=0 ;;
            %) value=% width=0 ;;
            *) value=%$digits$letter width=0 ;;
        esac
        while ((${#value} < width && ${#value} < 10)); do value=0$value; done
        name+=$value
    done
    printf -v "$1" %s "$name$rest"
}

make_log() {
    [[ -d ${1%/*} ]] || sheltered exec mkdir -p -- "${1%/*}" || return
    if [[ $append ]]; then : >>"$1"; else : >"$1"; fi
}

# For logs whose folder is named after the job's id or node. What Slurm itself says is added at the end.
open_logs() {
    local out err
    [[ $stdout ]] || return 0
    file_name out "$stdout"
    file_name err "${stderr:-$stdout}"
    make_log "$out" && make_log "$err" && exec >>"$out" 2>>"$err"
}

close_logs() {
    local slurms=$folder/slurm.$SLURM_JOB_ID.log
    [[ $stdout && -e $slurms && ! $slurms -ef /dev/stderr ]] || return 0
    cat "$slurms" >&2
    rm -f "$slurms"
}

open_input() {
    local input
    [[ $stdin ]] || return 0
    file_name input "$stdin"
    [[ -r $input ]] || give_up "its --input, $input, cannot be read. Is it among the job's \`files\`?"
    exec <"$input"
}
