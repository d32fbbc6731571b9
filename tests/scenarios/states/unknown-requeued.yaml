# Nor is a requeue with no later start.
history:
  - manifests: {train: {run: a}}
    observed: {train: {sacct: PREEMPTED, record: [{verdict: requeued}]}}
plan: {}
states: {train: unknown}
