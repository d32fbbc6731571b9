# shellcheck shell=bash disable=SC2154 # `child`, `keeper` and `kept` are from supervise.sh.
# Ticks once a second while the work runs, without starting a process each time.
source meter.sh
source supervise.sh

clock=''

start_clock() {
    set -m
    aside run_clock
    set +m
    clock=$!
}

stop_clock() { [[ ! $clock ]] || kill -s KILL "$clock" 2>/dev/null; }

run_clock() {
    local never stopped=''
    exec {never}<>"/dev/fd/$kept" # The keeper has said all that it will.
    while read -r -t 1 -u "$never" || is_alive $$; do
        if is_stopped $$; then
            share_stop
        else
            share_start
            post tick
        fi
    done
}

# STOP cannot be caught and passed on. The clock has a process group of its own, so it sees when ours is stopped.
share_stop() {
    [[ ! $stopped ]] || return 0
    stopped=1
    if is_stopped "$keeper"; then forward STOP group; else forward STOP self; fi
}

# Our STOP may have come after Slurm's CONT.
share_start() {
    [[ ! $stopped ]] || ! is_stopped "$child" || forward CONT group
    stopped=''
}

# A tick also runs any trap that came just as the loop began to wait.
on_tick() {
    is_alive "$keeper" || post exit 137
    [[ ! $in_pack ]] || mind_point
    sample_memory
}
