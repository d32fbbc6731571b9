# A job that kept its old work stays cancelled.
history:
  - manifests: {train: {run: a, on_change: keep}}
    observed: {train: RUNNING}
  - manifests: {train: {run: b, on_change: keep}}
    observed: {train: CANCELLED}
plan: {}
states: {train: cancelled}
