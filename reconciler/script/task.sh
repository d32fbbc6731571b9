#!/bin/bash
# task.sh SIGNAL COMMAND...
# Stands between srun, or a container's runtime, and the user's commands, to pass on the checkpoint signal.
# shellcheck source=reconciler/script/signals.sh
source signals.sh

signal=$1 early=''
shift
trap 'interrupted=1' TERM
trap 'interrupted=1 early=1; deliver "$signal"' "$signal"
spawn exec "$@"
[[ $early ]] && deliver "$signal"
await_child
