# A job that left nothing is not run again.
history:
  - manifests: {train: {run: a}}
    observed: {}
plan: {}
states: {train: unknown}
