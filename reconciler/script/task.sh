#!/bin/bash -p
# task.sh KIND SIGNAL COMMAND...
# Stands between srun and each task. KIND is `run` or `script`, and SIGNAL is the checkpoint signal, or empty.
source tasks.sh

isolate_shell
open_events
hear_signals
join_watchdog
listen_to_srun
run_task "$@"
