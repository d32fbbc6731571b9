# A job between two restarts has begun, so on_change: wait lets it go on.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: {state: PENDING, restarts: 1}}}
manifests: {train: {run: b, on_change: wait}}
plan: {}
