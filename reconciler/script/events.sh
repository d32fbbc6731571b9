# shellcheck shell=bash
# One pipe of events, which traps and helpers write and one loop reads. The event `NAME ARGS...` calls `on_NAME ARGS...`.

# All that can be caught but CHLD. From 34 on, they are the real-time signals.
SIGNALS=(HUP INT QUIT ILL TRAP ABRT BUS FPE USR1 SEGV USR2 PIPE ALRM TERM STKFLT CONT TSTP TTIN TTOU URG XCPU XFSZ)
SIGNALS+=(VTALRM PROF WINCH IO PWR SYS {34..64})

events='' witnesses=''

# The process that reads the events. In a pack that is a subshell, for which `$$` is its lane.
own_pid=$$

open_events() { open_both_ends events; }

# open_both_ends VARIABLE: of a new pipe. From bash 5.1 on, a here-string is one, and takes no process.
open_both_ends() {
    local _text='' _pipe _
    { exec {_text}<<<''; } 2>/dev/null
    if [[ $_text && -p /dev/fd/$_text ]] && read -r -u "$_text" _; then
        exec {_pipe}<>"/dev/fd/$_text"
    else
        exec {_pipe}<> <(:)
    fi
    [[ ! $_text ]] || exec {_text}<&-
    printf -v "$1" %s "$_pipe"
}

# open_pipe READER WRITER: sets these two variables to the ends of a new pipe.
open_pipe() {
    local _both _reader _writer
    open_both_ends _both
    exec {_reader}<"/dev/fd/$_both" {_writer}>"/dev/fd/$_both" {_both}>&-
    printf -v "$1" %s "$_reader"
    printf -v "$2" %s "$_writer"
}

post() { echo "$own_pid $*" >&"$events"; }

# A point heeds its own events and its lane's, but none from a helper that an earlier point has left behind.
handle_event() {
    local event
    read -ra event -u "$events" && [[ ${event[0]} == "$own_pid" || ${event[0]} == "$$" ]] || return
    "on_${event[1]}" "${event[@]:2}"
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
