# The controller wins over accounting, which shows a requeued job as preempted.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: {state: PENDING, restarts: 1}, sacct: PREEMPTED}}
plan: {}
states: {train: queued}
