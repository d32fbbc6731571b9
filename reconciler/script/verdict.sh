# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with attempt.sh, of which it is a part.
# Decides how the job ended, records that, and requeues it if it is to resume.
source controller.sh
source memory.sh
source meter.sh
source shared_files.sh

BAD_NODE=193 STALLED=194 TIMED_OUT=195 PREEMPTED=196 OUTPUT_MISSING=197 ALREADY_DONE=198 NOT_MINE=199
verdict='' missing='' requeued='' exited='' stalled='' saved='' used_up=''

note() {
    local line
    printf -v line '%s restart=%s time=%(%s)T %s .' "$1" "$restart" -1 "${*:2}"
    printf '%s\n' "$line" >>"$record"
}

note_verdict() {
    note "$1" "verdict=$verdict" "code=$code" "missing=$missing" "state=$slurm_state" "reason=$slurm_reason" \
        "preempted=$slurm_preempted" "terminated=${heard[TERM]-}" "requeued=$requeued" "left=$left" "untouched=$untouched" \
        ${bad_nodes:+"bad_nodes=$bad_nodes"} ${used_up:+"used=$used_up"}
}

# Whether the work runs under task.sh or container.sh, which leave a report.
has_tasks() { [[ $kind == steps || $kind == container ]]; }

# Takes in what the tasks reported: of several, the first to be interrupted or to fail speaks for all.
read_report() {
    local what='' its_code=''
    exists "$task_report" && read -r what its_code <"$task_report"
    [[ $what == interrupted ]] && interrupted=1
    [[ $what == failed && $code != 0 && $its_code =~ ^[0-9]+$ ]] && code=$its_code
}

# Whether `exit_codes` gives the work's code this meaning.
code_means() { [[ " ${meanings[*]} " == *" $code=$1 "* ]]; }

# Only the work can be `ok`: not `setup`, srun or a container's runtime, whatever their code. Tasks judge their own.
accept_code() {
    code_means ok && ! has_tasks || return 0
    [[ $direct || -e $task_report.launched ]] && ! step_ran_out || return 0
    say "the work exited $code, which exit_codes calls ok"
    code=0
}

find_missing() {
    local entry
    for entry in "${outputs[@]}"; do
        [[ $code != 0 ]] || exists "${entry#*=}" || missing+=${missing:+,}${entry%%=*}
    done
}

# Sets `verdict` if something other than the work itself has ended the job.
judge_interruption() {
    verdict=''
    if [[ $slurm_state ]] && ((slurm_restarts > restart)); then
        verdict=requeued
    elif [[ $slurm_preempted ]]; then
        verdict=preempted
    elif is_ending; then
        case $slurm_reason in
            TimeLimit) verdict=$at_time_limit ;;
            NodeDown) verdict=node_fail ;;
            *) verdict=terminated ;;
        esac
    elif [[ ! $slurm_state && ${heard[TERM]-} ]]; then
        verdict=terminated
    elif [[ ! $slurm_state && $in_grace ]]; then
        verdict=preempted
    elif [[ $stalled ]]; then
        verdict=stalled
    elif [[ $interrupted ]]; then
        verdict=timeout
    fi
}

# Whether the work ran to its own end, untouched by what befell its job.
was_untouched() {
    [[ $exited ]] || return
    if [[ $slurm_preempted ]]; then
        [[ $code == 0 && ! ${heard[TERM]-} ]] && had_no_steps
    else # It ended while we waited for a slow answer. Both clocks must say so.
        ((SECONDS - ended > 2 && slurm_end > exited + 2)) && [[ $verdict != requeued ]] && is_ending
    fi
}

judge_work() {
    if batch_ran_out || { [[ $code != 0 ]] && step_ran_out; } || code_means oom; then
        verdict=oom
    elif code_means retry; then
        verdict=transient
    elif [[ $code == 0 && ! $missing ]]; then
        verdict=succeeded
    else
        verdict=failed
    fi
    [[ ! $missing ]] || say "the work exited 0, but did not leave its output: $missing"
}

may_requeue() {
    local budget line used=0
    case $verdict in
        timeout) budget=$timeouts ;;
        preempted) budget=$preemptions ;;
        stalled) budget=$stalls ;;
        *) return 1 ;;
    esac
    [[ $budget && ! $in_pack ]] && ! is_retired || return
    # A job that ends some time after its preemption began may have been cancelled meanwhile.
    ! is_ending || [[ $slurm_reason == TimeLimit ]] || ((slurm_end - slurm_preempted < 2)) || return
    while IFS= read -r line; do
        [[ $line == signal*" verdict=$verdict "*' requeued=1 '* ]] && ((++used))
    done <"$record"
    [[ $budget == unlimited ]] || ((used < budget))
}

# The record comes first, since a requeue ends this job. It is no `end`: the work may still be saving.
resume_later() {
    may_requeue || return 0
    requeued=1
    note_verdict signal
    say "requeuing ($verdict)${saved:+, to resume from the checkpoint}"
    requeue || requeued=''
}

# After TERM, KILL may come before the work ends. Then there is no later chance to record the cause, or to requeue.
note_ending() {
    judge_interruption
    resume_later
    [[ $requeued ]] || note_verdict signal
    [[ ! ${saves-} || ! $child ]] || look_for_save
}

# What has failed before the work may only have been killed, by the signal that ends the job.
conclude_if_interrupted() {
    ask_slurm
    judge_interruption
    [[ ! $verdict ]] || { note_ending; conclude; }
}

# The answer can be slow, so what is known goes on record before the question.
judge() {
    local _
    ! has_tasks || read_report
    accept_code
    if [[ ! $interrupted && ! $stalled && ! ${heard[TERM]-} ]]; then
        find_missing
        printf -v exited '%(%s)T' -1
        note exit "code=$code" "missing=$missing"
    fi
    # Only Slurm can tell a TERM that ends the job from one that a script asked for.
    if [[ ! $in_pack ]] || ! speaks_for_itself; then
        for _ in 1 2 3 4; do ask_slurm || [[ ! ${heard[TERM]-} ]] && break; done
    fi
    judge_interruption
    if [[ ! $verdict ]] || was_untouched; then
        [[ $exited ]] || find_missing
        judge_work
    fi
    [[ ! ${saves-} ]] || end_saves
    resume_later
}

# Our exit code is the verdict, so that `afterok` agrees with it.
conclude() {
    ! has_tasks || add_up_tasks "$task_report"
    [[ $unseen || ! $cpu_ticks ]] || used_up=$peak_kib,$cpu_ticks
    [[ $verdict != succeeded ]] || { take_stock; mark_success; sweep_after_success; }
    note_verdict end
    [[ $verdict == succeeded && $secrets && $ref == "$me" ]] && rm -f "$secrets"
    case $verdict in
        succeeded) exit 0 ;;
        timeout) exit "$TIMED_OUT" ;;
        preempted) exit "$PREEMPTED" ;;
        stalled) exit "$STALLED" ;;
        bad_node) exit "$BAD_NODE" ;;
        failed | oom | transient) [[ ! $missing ]] || exit "$OUTPUT_MISSING" ;;
        *) is_ending || exit 143 ;;
    esac
    ((code >= (checked ? BAD_NODE : TIMED_OUT) && code <= NOT_MINE)) && exit 1
    [[ $early_code && $code == "$early_code" ]] && exit 1
    exit "${code:-143}"
}
