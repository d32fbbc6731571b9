# Restoring a finished job's file reruns nothing.
history:
  - manifests: {train: {run: a}}
    observed: {train: COMPLETED}
  - manifests: {}
    observed: {}
manifests: {train: {run: a}}
plan: {}
states: {train: succeeded}
