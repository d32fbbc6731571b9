# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with pack.sh, of which it is a part.
# Runs points of a pack one after another, each in a subshell. A point may be over in a moment, so the lane has what
# all can share: the events, the witnesses, the pulse and the shell for tools.
source point.sh
source pulse.sh

turns_read='' turns_seen=0 recipes_read='' own_recipe='' is_first=1 point=''

# run_lane LANE BEGUN
run_lane() {
    open_events
    hear_signals
    trap hear_term TERM
    start_witnesses
    open_both_ends farewell
    start_tool_shell
    exec {turns_read}<"$turns"
    open_recipes
    [[ $1 != *+ ]] || is_first='' # See `keep_lane`.
    while has_time "$2" && take_turn "$1"; do
        has_ended || is_dropped '' || run_point || break
    done
    stop_pulse
}

# The point gets each signal as an event. But until its work runs it reads none, and TERM cannot wait.
hear_term() {
    [[ ! $point ]] || kill -s TERM "$point" 2>/dev/null
    hear TERM
}

# Takes in what all recipes share, and leaves `recipes_read` at the line of the pack's first slot. See `load_recipe`.
open_recipes() {
    local shared
    await_file "$recipes"
    exec {recipes_read}<"$recipes"
    read -r -u "$recipes_read" shared
    take_recipe "$shared" true || give_up "cannot read $recipes."
    ((first_slot == 0)) || mapfile -n 1 -s $((first_slot - 1)) -u "$recipes_read" _
}

# A point is left for another pack rather than cut short.
has_time() {
    local now
    printf -v now '%(%s)T' -1
    [[ $is_first || ! $seconds ]] || ((now + seconds <= $1 + pack_seconds))
}

# The lanes are on one node, where appending is atomic, so the Nth line of the file wins the Nth slot.
take_turn() {
    local lane=''
    echo "$1" >>"$turns" || return
    until [[ $lane == "$1" ]]; do
        read -r -u "$turns_read" lane || return
        read -r -u "$recipes_read" own_recipe || own_recipe=false
        ((++turns_seen))
    done
    choose_slot $((first_slot + turns_seen - 1))
    ((turns_seen <= size))
}

# Sets `verdict` to that of the record's last line, if that is an end.
read_verdict() {
    local lines=('')
    verdict=''
    [[ ! -e $record ]] || mapfile -t -O 1 lines <"$record"
    [[ ${lines[-1]} != 'end '*' verdict='*' '* ]] || verdict=${lines[-1]#* verdict=} verdict=${verdict%% *}
}

# A requeued pack runs again only what was ended with it. observation/packs.py has the same list.
has_ended() {
    read_verdict
    case $verdict in '' | requeued | preempted | node_fail | terminated) false ;; esac
}

# Fails if the lane is to start no more.
run_point() {
    local name output
    catch_up
    for name in "${!heard[@]}"; do [[ $name == TERM ]] || unset "heard[$name]"; done
    [[ ! ${heard[TERM]-} ]] || return
    count_oom_kills oom_kills_before
    has_pulse || start_pulse >&"$farewell"
    exec {output}>&1
    : < <(be_point) # With `&`, the point would ignore INT and QUIT.
    point=$!
    exec {output}>&-
    await_point
    is_first=''
    read_verdict
    [[ $verdict || ${heard[TERM]-} ]] || note_death
    case $verdict in preempted | requeued | node_fail | displaced | bad_node) false ;; esac
}

# Ticks for the point until it says that it exits, or is seen to be gone. Sets `code` to its exit code.
await_point() {
    local leaver pulses=0
    until read -r -u "$farewell" leaver; [[ $leaver == "$point" ]] || ! is_alive "$point"; do
        ((pulses++)) || continue # The first ends only part of a second.
        read -t 0 -u "$events" || post tick # A point that waits for hours to begin would let the pipe fill.
    done
    until wait "$point"; code=$? && ! is_alive "$point"; do :; done 2>/dev/null
    point=''
    tell_witnesses work # There is none now.
}

# Speaks for a point that was killed, since the pack's own end will not.
note_death() {
    ((code == 137)) && [[ -e $record ]] || return 0
    if batch_ran_out; then verdict=oom; else verdict=failed; fi
    note end "verdict=$verdict" "code=$code"
}
