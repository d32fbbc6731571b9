# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with wrapper.sh, of which it is a part.
# Decides how the job ended, records that, and requeues it if it is to resume.

# Slurm signals every process of a job that it ends, and so may kill the very question.
ask_slurm() {
    local _ line asked=$SECONDS
    slurm_state=''
    for _ in 1 2 3; do
        while IFS= read -r line; do
            [[ $line == *'|'*'|'*'|'*'|'*'|' ]] || continue
            IFS='|' read -r slurm_state slurm_preempted slurm_end slurm_restarts slurm_reason _ <<<"$line"
            break
        done < <(slurm_says "$ref" 'State:|,PreemptTime:|,EndTime:|,RestartCnt:|,Reason:|')
        if [[ $slurm_state ]] || ((SECONDS - asked >= 5)); then break; fi
    done
    [[ $slurm_preempted =~ ^[1-9][0-9]*$ ]] || slurm_preempted=''
    slurm_reason=${slurm_reason//[^A-Za-z]/}
}

# Sets `verdict` if something other than the work itself has ended the job.
judge_interruption() {
    verdict=''
    if [[ $slurm_state ]] && ((slurm_restarts > restart)); then
        verdict=requeued
    elif [[ $slurm_preempted ]]; then
        verdict=preempted
    elif [[ $slurm_reason == TimeLimit ]]; then
        verdict=timeout
    elif [[ $slurm_reason == NodeDown ]]; then
        verdict=node_fail
    elif [[ $terminated || $slurm_state =~ ^(COMPLETING|CANCELLED)$ ]]; then
        verdict=terminated
    elif [[ $warned ]]; then
        verdict=timeout
    fi
}

judge_work() {
    local entry
    for entry in "${outputs[@]}"; do
        [[ $code != 0 || -e ${entry#*=} ]] || missing+=${missing:+,}${entry%%=*}
    done
    [[ $missing ]] && say "the work exited 0, but did not leave its output: $missing"
    [[ $code == 0 && ! $missing ]] && verdict=succeeded || verdict=failed
}

note_verdict() {
    note "$1" "verdict=$verdict" "code=$code" "missing=$missing" "state=$slurm_state" "reason=$slurm_reason" \
        "preempted=$slurm_preempted" "terminated=$terminated" "requeued=${2-}"
}

may_requeue() {
    local budget line used=0
    [[ $signal && ! -e $folder/retired.$slot ]] || return
    case $verdict in
        timeout) budget=$timeouts ;;
        preempted) budget=$preemptions ;;
        *) return 1 ;;
    esac
    # A job that ends some time after its preemption began may have been cancelled meanwhile.
    [[ $slurm_state == RUNNING || $slurm_reason == TimeLimit ]] || ((slurm_end - slurm_preempted < 2)) || return
    while IFS= read -r line; do
        [[ $line == *" verdict=$verdict "*' requeued=1 '* ]] && ((++used))
    done <"$record"
    [[ $slurm_state ]] && { [[ $budget == unlimited ]] || ((used < budget)); }
}

finish() {
    trap '' TERM
    [[ $verdict == succeeded ]] || ask_slurm
    [[ $verdict == succeeded ]] || judge_interruption
    [[ $verdict ]] || judge_work
    if may_requeue; then
        note_verdict end 1
        say "requeuing after a $verdict end, to resume from the checkpoint"
        scontrol requeue "$ref" && exit 1
    fi
    [[ $verdict == succeeded && $mark ]] && mkdir -p "${mark%/*}" && : >>"$mark"
    note_verdict end
    case $verdict in
        succeeded)
            [[ $secrets && $ref == "$me" ]] && rm -f "$secrets"
            exit 0
            ;;
        timeout) exit "$TIMED_OUT" ;;
        preempted) exit "$PREEMPTED" ;;
        failed) exit $((code == 0 ? OUTPUT_MISSING : code >= TIMED_OUT && code <= NOT_MINE ? 1 : code)) ;;
        *) exit 143 ;;
    esac
}
