# A suspended job is running.
history:
  - manifests: {train: {run: a}}
    observed: {train: SUSPENDED}
plan: {}
states: {train: running}
