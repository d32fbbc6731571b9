# shellcheck shell=bash
# One pipe of events, which traps and helpers write and one loop reads. The event `NAME ARGS...` calls `on_NAME ARGS...`.

# All that can be caught but CHLD. From 34 on, they are the real-time signals.
SIGNALS=(HUP INT QUIT ILL TRAP ABRT BUS FPE USR1 SEGV USR2 PIPE ALRM TERM STKFLT CONT TSTP TTIN TTOU URG XCPU XFSZ)
SIGNALS+=(VTALRM PROF WINCH IO PWR SYS {34..64})

events='' witnesses=''

open_events() { exec {events}<> <(:); }

# open_pipe READER WRITER: sets these two variables to the ends of a new pipe.
open_pipe() {
    local _both _reader _writer
    exec {_both}<> <(:)
    exec {_reader}<"/dev/fd/$_both" {_writer}>"/dev/fd/$_both" {_both}>&-
    printf -v "$1" %s "$_reader"
    printf -v "$2" %s "$_writer"
}

post() { echo "$*" >&"$events"; }

handle_event() {
    local event
    read -ra event -u "$events" && "on_${event[0]}" "${event[@]:1}"
}

# Puts a subshell out of the way of the signals that are meant for the work.
take_shelter() {
    trap '' "${SIGNALS[@]}"
    [[ ! $witnesses || $witnesses == "$events" ]] || exec {witnesses}>&-
}

# `sheltered exec PROGRAM` takes one process, and without the `exec` two.
sheltered() (take_shelter && "$@")

# Starts a helper. It lets go of our output, whose end Slurm waits for. Unless disowned, its death would be logged.
aside() {
    (take_shelter && exec &>/dev/null && "$@") <&0 &
    disown
}

# later SECONDS EVENT...
later() { aside sleep_and_post "$@"; }

sleep_and_post() {
    sleep "$1"
    post "${@:2}"
}
