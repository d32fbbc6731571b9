# Exit code 0 does not make a preemption a success.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: {state: PREEMPTED, exit_code: 0}}}
plan: {train: resubmit}
states: {train: retrying}
