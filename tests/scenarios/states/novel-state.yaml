# A state that we don't know is left alone.
history:
  - manifests: {train: {run: a}}
    observed: {train: HIBERNATING}
plan: {}
states: {train: running}
