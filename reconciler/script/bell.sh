# shellcheck shell=bash disable=SC2034 # `variables` is for environment.sh.
# Takes signals as lines of "NAME REACH", from steps.sh or container.sh. Unlike a signal, a line costs the controller
# nothing, hits no process by accident, and waits for a task that is still starting.
source events.sh

listener=''

listen() {
    local line
    while read -r line; do post bell "$line"; done
}

# When srun's input is the bell, the task itself has none.
listen_to_srun() {
    [[ ${RECONCILER_BELL-} ]] || return 0
    aside listen
    listener=$!
    exec </dev/null
    variables+=(RECONCILER_BELL)
}

stop_listening() { [[ ! $listener ]] || kill -s KILL "$listener" 2>/dev/null; }

# In a job with a watchdog, watched_task.sh takes the place of the two functions below.
join_watchdog() {
    # shellcheck disable=SC1090 # It is checked by itself.
    [[ ! ${RECONCILER_WATCHDOG-} ]] || source "$RECONCILER_WATCHDOG"
}

finish_output() { :; }

on_bell() { take_bell "$@"; }

# At a job's end Slurm's own TERM is on its way too, and may reach the program itself, which must not get two.
take_bell() {
    if [[ $1 == TERM ]]; then later 0.5 rung_term; else take_signal "$@"; fi
}

on_rung_term() { [[ ${heard[TERM]-} ]] || take_signal TERM self; }
