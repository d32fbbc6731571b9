# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with wrapper.sh.
# source point.sh SLOT SECONDS WARNING IS_FIRST UNASKED LANES (see pack.py)
# Does for a point of a pack what Slurm does for a job: holds it to its time, warns it ahead, and cancels it.
source dropped.sh
source killing.sh

in_pack=1 slot=$1 allowed_for=$2 warning_signal=${3%@*} warning_lead=${3#*@} unasked_for=$5 ran_for=0 counted_at=''
(($6 == 1)) || in_lane_step=1
# The pack's time limit is the point's own only if nothing ran before it. So each pack gets something done.
[[ $4 ]] || at_time_limit=displaced
count_oom_kills oom_kills_before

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
    elif [[ $allowed_for ]] && ((ran_for > allowed_for)); then
        say "this point has reached its time limit of $allowed_for s"
        at_time_limit=timeout
        end_point TIMEOUT TimeLimit
    elif [[ $warning_signal ]] && ((ran_for >= allowed_for - warning_lead)); then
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
# if Slurm may have signalled a step of the work unknown to us.
speaks_for_itself() {
    [[ $code == 0 ]] && ((${#heard[@]} == 0)) && { [[ $in_lane_step ]] || ((ran_for < unasked_for)); } && ! is_announced
}

# Slurm signals one process after another, so the work may exit at a TERM that we have yet to hear. But CONT comes
# first, or else, at a preemption or the time limit, a line in the pack's log.
is_announced() {
    local said=''
    read -rd '' said 2>/dev/null <"$folder/pack.$SLURM_ARRAY_TASK_ID.log"
    [[ $said == *'*** '* ]]
}
