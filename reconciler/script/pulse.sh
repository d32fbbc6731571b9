# shellcheck shell=bash
# Lets a shell that has traps wait on a pipe a second at a time. It cannot use `read -t`: before bash 5.2, that
# swallows ALRM, and waits for ever if its time runs out during a trap.
source events.sh
source processes.sh

pulse=''

# Writes an empty line each second, until it is stopped or the caller is gone.
start_pulse() {
    local caller=$BASHPID never
    (
        take_shelter
        open_both_ends never
        while read -r -t 1 -u "$never" || is_alive "$caller"; do echo || exit; done
    ) 2>/dev/null &
    pulse=$!
    disown
}

has_pulse() { kill -s 0 "$pulse" 2>/dev/null; }

stop_pulse() { kill -s KILL "$pulse" 2>/dev/null; }
