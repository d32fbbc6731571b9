# On an edit of its work, a running job is replaced.
history:
  - manifests: {train: {run: a}}
    observed: {train: RUNNING}
manifests: {train: {run: b}}
plan: {train: replace}
reasons: {train: work changed}
