# shellcheck shell=bash
# Hears every signal, and finds out whom else it reached.
#
# Slurm sends a signal to one process (`scancel --batch`, and all else under proctrack/cgroup), to its process group
# (`scancel --full`, proctrack/pgid) or to every process (proctrack/linuxproc). The work has a process group of its
# own, so what we must pass on depends on which it was. Two witnesses tell: one in our group, and one outside it.
# Each signal goes through both and comes back as the event `signal NAME REACH`, with a reach of self, group or all.
source events.sh

declare -A heard=()
in_flight=0

hear_signals() {
    local name
    # shellcheck disable=SC2064 # The name is meant to be expanded now.
    for name in "${SIGNALS[@]}"; do trap "hear $name" "$name"; done
}

hear() {
    heard[$1]=1
    [[ $witnesses ]] || return 0
    ((++in_flight))
    tell_witnesses signal "$1" self
}

# If someone has killed them, we do without. The PIPE that this brings is no signal to tell of.
tell_witnesses() {
    trap '' PIPE
    echo "$$ $*" 1>&"$witnesses" 2>/dev/null || { witnesses=$events && post "$@"; }
    trap 'hear PIPE' PIPE
}

start_witnesses() {
    local near far to_far
    open_pipe far to_far
    set -m
    outer_witness <&"$far" 1>&"$events" 2>/dev/null {far}<&- {to_far}>&- &
    set +m
    disown
    exec {near}> >(witness group 1>&"$to_far" 2>/dev/null {far}<&-) {far}<&- {to_far}>&-
    witnesses=$near
}

# witness REACH: copies events, and gives this reach to the signals that it has heard as well.
witness() {
    local name pid event subject reach
    heard=()
    ulimit -c 0
    # shellcheck disable=SC2064 # As above.
    for name in "${SIGNALS[@]}"; do trap "heard[$name]=1" "$name"; done
    while read -r pid event subject reach; do
        if [[ $event == work ]]; then
            [[ $1 != all ]] || { end_work; child=$subject; continue; }
        elif [[ ${heard[$subject]-} ]] || { sleep 0.05 || true && [[ ${heard[$subject]-} ]]; }; then
            heard[$subject]='' reach=$1
        fi
        echo "$pid $event $subject $reach" || return
    done
}

# It ends the work that it was told of once there is other work or none, and at the end of its input, which means
# that we were killed. Under proctrack/pgid, Slurm's KILL does not reach the work.
outer_witness() {
    local child=''
    witness all
    end_work
}

# What the work left running ends with it, as under Slurm.
end_work() { [[ ! $child ]] || kill -s KILL -- "-$child" 2>/dev/null; }

# forward SIGNAL REACH: gives the work what it would have had in our place.
forward() {
    case $2 in
        self) kill -s "$1" "$child" ;;
        group) kill -s "$1" -- "-$child" ;;
    esac 2>/dev/null
}
