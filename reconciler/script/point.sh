# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with pack.sh, of which it is a part.
# Does for a point of a pack what Slurm does for a job: holds it to its time, warns it ahead, and cancels it.
source attempt.sh
source dropped.sh
source killing.sh

in_pack=1 ran_for=0 counted_at=''

# Runs in a subshell of the lane.
be_point() {
    await_signals
    trap leave_lane EXIT
    exec >&"$output" {output}>&- {turns_read}<&- {recipes_read}<&-
    own_pid=$BASHPID code='' verdict='' warning_signal=${warning%@*} warning_lead=${warning#*@}
    ((lanes == 1)) || in_lane_step=1
    # The pack's time limit is the point's own only if nothing ran before it. So each pack gets something done.
    [[ $is_first ]] || at_time_limit=displaced
    eval "$own_recipe" || give_up "$recipes has no recipe for index $slot."
    run_attempt
}

# A signal only says that an event is on its way from the lane. TERM may come from both Slurm and the lane, for one.
await_signals() {
    trap '((++in_flight))' "${SIGNALS[@]}"
    trap '[[ ${heard[TERM]-} ]] || ((++in_flight)); heard[TERM]=1' TERM
}

# Takes note of the signals that were posted while no work ran, and passes over the other events.
catch_up() {
    local _ event name
    while read -t 0 -u "$events" && read -r -u "$events" _ event name _; do
        [[ $event != signal ]] || heard[$name]=1
    done
    in_flight=0
}

# Unless it is told, the lane sees only at its next pulse that we have gone.
leave_lane() {
    stop_lookout
    echo "$BASHPID" >&"$farewell"
}

# Comes after the start is on record. So a pass that finds the point dropped, and then no start, knows that none comes.
begin_point() {
    local line
    if is_dropped ''; then
        verdict=early
        note end verdict=early
        exit "$NOT_MINE"
    fi
    ((restart > 0)) || return 0
    earlier_starts=-1
    while IFS= read -r line; do [[ $line != 'start '* ]] || ((++earlier_starts)); done <"$record"
}

# It may have waited long, for an earlier attempt or for its node's check.
stop_if_cancelled() {
    is_dropped cancel || return 0
    say "this point is cancelled"
    slurm_state=CANCELLED slurm_reason=None verdict=terminated
    conclude
}

# A requeue of the pack is no restart of a point that had not begun.
tell_restarts() {
    if ((earlier_starts > 0)); then
        variables+=("SLURM_RESTART_COUNT=$earlier_starts")
    elif ((restart > 0)); then
        variables+=(SLURM_RESTART_COUNT)
    fi
}

# A long gap between two ticks is time for which the job was suspended, and does not count.
mind_point() {
    local passed=$((SECONDS - (${counted_at:-SECONDS - 1})))
    ((passed > 10 || (ran_for += passed)))
    counted_at=$SECONDS
    [[ ! $ending && ! $code ]] || return 0
    if is_dropped cancel; then
        say "this point is cancelled"
        end_point CANCELLED None
    elif [[ $seconds ]] && ((ran_for > seconds)); then
        say "this point has reached its time limit of $seconds s"
        at_time_limit=timeout
        end_point TIMEOUT TimeLimit
    elif [[ $warning_signal ]] && ((ran_for >= seconds - warning_lead)); then
        if [[ $warning_signal == "$signal" ]]; then on_warning; else pass_on "$warning_signal" self; fi
        warning_signal=''
    fi
}

# end_point STATE REASON: as if Slurm had sent TERM, and had answered so when it was asked why.
end_point() {
    ending=1 slurm_state=$1 slurm_reason=$2 heard[TERM]=1
    note_ending
    [[ ! $signal ]] || on_warning
    terminate group
    later "$(kill_wait 2>/dev/null)" point_overdue
}

on_point_overdue() {
    sheltered kill_all
    told=()
    later 1 exit 137
}

# Whether the verdict needs no word from Slurm, which packs are there to spare. It does if the job may be ending, or
# if Slurm may have signalled a step of the work unknown to us. Brief work that names no srun is taken to have had none.
speaks_for_itself() {
    [[ $code == 0 ]] && ((${#heard[@]} + in_flight == 0)) || return
    ! may_announce_an_end "$folder/pack.$SLURM_ARRAY_TASK_ID.log" || return
    [[ $in_lane_step ]] || { [[ $stepless ]] && ((ran_for < 2)) && ! may_announce_an_end "/proc/$own_pid/fd/2"; }
}

# may_announce_an_end LOG: Slurm signals one process after another, so the work may exit at a TERM that we have yet to
# hear. But CONT comes first, or else a line in the log of the job or step. A long log is not searched.
may_announce_an_end() {
    local said
    [[ ! -f $1 || ! -r $1 ]] || read -rd '' -n 16384 said <"$1" || [[ $said == *'*** '* ]]
}
