# shellcheck shell=bash disable=SC2034 # `keeper` and `kept` are for clock.sh.
# Runs the work as the leader of its own process group, as Slurm would have, and handles events until it has ended.
# Whoever includes this defines `take_signal NAME REACH`.
source say.sh
source environment.sh
source signals.sh
source processes.sh

child='' keeper='' kept='' code='' ended='' cpu_ticks=''

# The processes that were given the checkpoint signal. They may outlive the work's shell, and are waited for.
declare -A told=()

# start_work COMMAND...: the command is run in a process of its own, and ends by calling `become`.
start_work() {
    local input output errors name early=("${!heard[@]}")
    [[ $witnesses ]] || start_witnesses
    exec {input}<&0 {output}>&1 {errors}>&2
    exec {kept}< <(keep "$@" 2>/dev/null)
    read -r -u "$kept" keeper child
    exec {input}<&- {output}>&- {errors}>&-
    # A signal that came while we prepared would have come as long after the work's own start. But a suspension
    # may be over, and then no CONT would follow its TSTP.
    for name in "${early[@]}"; do [[ $name == TSTP ]] || later 1 early "$name"; done
    [[ $child ]]
}

# Bash can lose a child's exit code if a trap interrupts `wait`. So the work's parent is a process that has no traps.
keep() {
    set -m
    begin_work "$@" <&"$input" 1>&"$output" 2>&"$errors" {input}<&- {output}>&- {errors}>&- &
    set +m
    take_shelter
    echo "$BASHPID $!"
    exec {input}<&- {output}>&- {errors}>&-
    wait "$!"
    local status=$? times=()
    read -ra times <"/proc/$BASHPID/stat"
    post exit "$status" $((times[15] + times[16])) # The CPU time of the work, and of all that it waited for.
}

# The work itself tells the witnesses, so that they know of it however soon we are killed.
begin_work() {
    tell_witnesses work "$BASHPID"
    trap - PIPE
    exec {witnesses}>&- {events}>&-
    "$@"
}

supervise() {
    until [[ $code ]] && ! has_loose_ends; do handle_event; done
}

# await_late_signal SECONDS: under proctrack/linuxproc, a signal that ended the work may reach us only after that.
await_late_signal() {
    sheltered sleep "$1"
    supervise
}

# A signal that ended the work may still be on its way through the witnesses.
has_loose_ends() {
    local pid
    for pid in "${!told[@]}"; do is_alive "$pid" && return; done
    ((in_flight > 0 && SECONDS - ended < 5))
}

on_work() { :; }

on_early() { take_signal "$1" self; }

on_signal() {
    heard[$1]=1 in_flight=$((in_flight > 0 ? in_flight - 1 : 0))
    take_signal "$@"
}

on_exit() {
    [[ $code ]] || code=$1 ended=$SECONDS cpu_ticks=${2-}
    ! has_loose_ends || later 0.2 exit
}
