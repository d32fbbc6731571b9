#!/bin/bash
# task.sh SIGNAL COMMAND...
# Stands between srun, or a container's runtime, and the user's commands. URG is the wrapper's word to deliver SIGNAL,
# the checkpoint signal, which is empty if the job has none.
# shellcheck disable=SC2317,SC2329 # Functions that only traps call are in use all the same.
# shellcheck source=reconciler/script/signals.sh
source signals.sh

signal=$1 rung='' struck='' sent=''
shift

pass_on() { [[ ! $signal || $sent ]] || deliver "$signal"; }

# What Slurm sends to a step reaches all its processes, unless we are the first process of a container.
on_signal() {
    interrupted=1 struck=1
    (($$ == 1)) && kill -s "$1" -- -1 2>/dev/null
    [[ $1 == "$signal" ]] && sent=1
    pass_on
}

# shellcheck disable=SC2064 # The name is meant to be expanded now.
[[ ! $signal ]] || trap "on_signal $signal" "$signal"
trap 'on_signal TERM' TERM
trap 'interrupted=1 rung=1; pass_on' URG
[[ ! ${lifeline-} ]] || listen

spawn exec "$@"
[[ $rung || $struck ]] && pass_on
await_child
status=$?

# A task that fails has srun kill the others, which may still be saving. Once the wrapper has rung, it counts the job
# as interrupted whatever we return. Slurm's own signal comes a moment before that.
if [[ $signal && $struck ]]; then
    for _ in {1..15}; do [[ $rung ]] || sleep 0.2; done
fi
[[ $signal && $rung ]] && exit 0
exit "$status"
