# A preemption time overrides COMPLETED.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: {state: COMPLETED, preempted: 999}}}
plan: {train: resubmit}
states: {train: retrying}
