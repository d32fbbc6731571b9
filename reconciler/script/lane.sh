# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with pack.sh, of which it is a part.
# Runs points of a pack one after another, each by a wrapper of its own, which gets the signals that the lane gets.
source supervise.sh
source claims.sh
source verdict.sh
source dropped.sh

slot='' record='' turns_read='' turns_seen=0 is_first=1

take_signal() { [[ $code ]] || forward "$@"; }

# run_lane LANE BEGUN
run_lane() {
    open_events
    hear_signals
    exec {turns_read}<"$turns"
    [[ $1 != *+ ]] || is_first='' # See `keep_lane`.
    while has_time "$2" && take_turn "$1"; do
        record=$folder/record.$slot
        has_ended || is_dropped '' || run_point || break
    done
}

# A point is left for another pack rather than cut short.
has_time() {
    local now
    printf -v now '%(%s)T' -1
    [[ $is_first || ! $seconds ]] || ((now + seconds <= $1 + pack_seconds))
}

# Sets `slot`. The lanes are on one node, where appending is atomic, so the Nth line of the file wins the Nth slot.
take_turn() {
    local lane=''
    echo "$1" >>"$turns" || return
    until [[ $lane == "$1" ]]; do
        read -r -u "$turns_read" lane || return
        ((++turns_seen))
    done
    slot=$((first_slot + turns_seen - 1))
    ((turns_seen <= size))
}

# Sets `verdict` to that of the record's last line, if that is an end.
read_verdict() {
    local lines=('')
    verdict=''
    [[ ! -e $record ]] || mapfile -t -O 1 lines <"$record"
    [[ ! ${lines[-1]} =~ ^end\ .*\ verdict=([a-z_]+)\  ]] || verdict=${BASH_REMATCH[1]}
}

# A requeued pack runs again only what was ended with it. observation/packs.py has the same list.
has_ended() {
    read_verdict
    [[ $verdict && ! $verdict =~ ^(requeued|preempted|node_fail|terminated)$ ]]
}

# Fails if the lane is to start no more.
run_point() {
    local name kills
    for name in "${!heard[@]}"; do [[ $name == TERM ]] || unset "heard[$name]"; done
    [[ ! ${heard[TERM]-} ]] || return
    count_oom_kills kills
    code=''
    start_work become_point || return
    supervise
    exec {kept}<&-
    forward TERM group # For the lookout's srun, which then ends its step.
    is_first=''
    read_verdict
    [[ $verdict || ${heard[TERM]-} ]] || note_death "$kills"
    [[ ! $verdict =~ ^(preempted|requeued|node_fail|displaced|bad_node)$ ]]
}

become_point() {
    exec {turns_read}<&-
    become "$BASH" -p "$wrapper" "$recipes" "$point" "$slot" "$seconds" "$warning" "$is_first" "$unasked" "$lanes"
}

# note_death OOM_KILLS_BEFORE: speaks for a wrapper that was killed, since the pack's own end will not.
note_death() {
    ((code > 128 && code < BAD_NODE)) && [[ -e $record ]] || return 0
    oom_kills_before=$1
    if batch_ran_out; then verdict=oom; else verdict=failed; fi
    note end "verdict=$verdict" "code=$code"
}
