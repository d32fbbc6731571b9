# When its manifest is removed, a running job is cancelled.
history:
  - manifests: {train: {run: a}}
    observed: {train: RUNNING}
manifests: {}
plan: {train: cancel}
