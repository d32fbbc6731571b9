# shellcheck shell=bash disable=SC2030,SC2031 # Under lastpipe, a pipeline ends in this shell.
# slurm.sh VERB ARGS...: Slurm's commands, free of any setting of the user's that would change their meaning.
unset "${!SQUEUE_@}" "${!SACCT_@}" "${!SCANCEL_@}" "${!SCONTROL_@}" "${!SINFO_@}"
unset SBATCH_WAIT SBATCH_ARRAY_INX SBATCH_TEST_ONLY SBATCH_INPUT SBATCH_ERROR
# A job would inherit these, and take them for its own. The login's other SLURM_* are settings, and stay.
unset SLURM_JOBID SLURM_RESTART_COUNT "${!SLURM_ARRAY_@}" SLURM_JOB_ID

# Reads lines of quoted words from stdin into `lines`. A list that was cut short lacks its last line, and is not used.
# mapfile would read a pipe byte by byte.
read_lines() {
    local - IFS=$'\n'
    set -f
    # shellcheck disable=SC2207 # It is split at newlines only, and not globbed.
    lines=($(cat))
    [[ ${lines[-1]} == end ]] || exit 1
    unset 'lines[-1]'
}

# answer N STATUS OUTPUT: one line, short enough to stay whole among those of other workers.
answer() {
    local output=$3
    ((${#output} <= 900)) || output=${output::450}...${output: -450}
    printf '%s %s %s\n' "$1" "$2" "${output//$'\n'/$'\x1f'}"
}

# call_sbatch ARGS...: sets `output` and `status`. It ends an sbatch that has begun to retry a full controller.
call_sbatch() {
    local line pid
    output=''
    { echo "$BASHPID" && exec sbatch "$@" 2>&1; } | {
        read -r pid
        while IFS= read -r line || [[ $line ]]; do
            output+=$line$'\n'
            [[ $line == *[!0-9]* && $line =~ $table_full ]] || continue # Most are just an id.
            kill "$pid" 2>/dev/null
            break
        done
    }
    status=${PIPESTATUS[0]}
}

# Each line is "N QUEUE ARGS...". Once a queue is full, or the controller is silent, asking on would only load it.
submit_share() {
    local i output status parsable=(--parsable) answers=() told=$SECONDS
    local -A full=()
    shopt -s lastpipe
    for ((i = $1; i < ${#lines[@]}; i += workers)); do
        eval "set -- ${lines[i]}"
        if [[ ${full[all]-${full[$2]-}} ]]; then
            answers+=("$1" 1 "${full[all]-${full[$2]}}")
            continue
        fi
        call_sbatch "${parsable[@]}" "${@:3}"
        if ((status && ${#parsable[@]})) && [[ $output == *--parsable* ]]; then # A site's wrapper does not know it.
            parsable=()
            call_sbatch "${@:3}"
        fi
        answers+=("$1" "$status" "$output")
        ((status)) && [[ $output =~ $table_full ]] && full[all]=$output && continue
        ((status)) && [[ $output =~ $no_answer ]] && break
        ((status)) && [[ $output =~ $limit ]] && full[$2]=$output
        ((SECONDS == told)) || tell
        [[ $pause == 0 ]] || sleep "$pause"
    done </dev/null
    tell
}

# Answers go in bursts, once a second: a packet for each would cost a fifth as much again as its sbatch.
tell() {
    local n
    for ((n = 0; n < ${#answers[@]}; n += 3)); do answer "${answers[n]}" "${answers[n + 1]}" "${answers[n + 2]}"; done
    answers=() told=$SECONDS
}

# The heartbeat tells other passes that attempts without an id are in hand, so that they wait rather than send twins.
submit() {
    local heartbeat=$1 workers=$2 pause=$3 limit=$4 table_full=$5 no_answer=$6 worker pids=() beating parent=$BASHPID
    read_lines
    hash sbatch 2>/dev/null # Or each call would search the PATH.
    while sleep 1 && kill -0 "$parent"; do printf '%(%s)T\n' -1 1<>"$heartbeat"; done &>/dev/null &
    beating=$!
    for ((worker = 0; worker < workers; worker++)); do
        submit_share "$worker" &
        pids+=($!)
    done
    wait "${pids[@]}"
    kill "$beating"
    return 0
}

# Each line is a command.
each() {
    local i output
    read_lines
    unset SLURM_TIME_FORMAT
    for i in "${!lines[@]}"; do
        output=$(eval "${lines[i]}" 2>&1 </dev/null)
        answer "$i" $? "$output"
    done
}

login_defaults() { printf '%s\n' "${SBATCH_ACCOUNT-}" "${SBATCH_QOS-}" "${SBATCH_PARTITION-}"; }

query() {
    export SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0
    "$@"
}

"$@"
