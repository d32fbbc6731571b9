# A protected job is not replaced.
history:
  - manifests: {train: {run: a, protect: true}}
    observed: {train: RUNNING}
manifests: {train: {run: b, protect: true}}
plan: {}
outdated: [train]
