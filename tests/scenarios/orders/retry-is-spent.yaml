# An order is obeyed once.
history:
  - manifests: {train: {run: a}}
    observed: {train: FAILED}
  - order: retry
    observed: {train: FAILED}
plan: {}
