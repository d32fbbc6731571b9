# on_change: wait lets a running job end.
history:
  - manifests: {train: {run: a}}
    observed: {train: RUNNING}
manifests: {train: {run: b, on_change: wait}}
plan: {}
outdated: [train]
