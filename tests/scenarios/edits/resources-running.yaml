# On an edit of its resources, a running job is left alone.
history:
  - manifests: {train: {run: a, time: 1h}}
    observed: {train: RUNNING}
manifests: {train: {run: a, time: 2h}}
plan: {}
states: {train: running}
