# It may have finished, so it does not take the new work either.
history:
  - manifests: {train: {run: a, on_change: keep}}
    observed: {train: RUNNING}
  - manifests: {train: {run: b, on_change: keep}}
plan: {}
states: {train: unknown}
