# Only a new revision replaces a job under on_change: keep.
history:
  - manifests: {train: {run: a}}
    observed: {train: RUNNING}
manifests: {train: {run: a, on_change: keep, revision: two}}
plan: {train: replace}
