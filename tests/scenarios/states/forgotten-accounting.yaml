# Accounting speaks for a job that the controller has forgotten.
history:
  - manifests: {train: {run: a}}
    observed: {train: {sacct: [PREEMPTED, COMPLETED]}}
plan: {}
states: {train: succeeded}
