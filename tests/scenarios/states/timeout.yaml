# A timeout is final by default.
history:
  - manifests: {train: {run: a}}
    observed: {train: TIMEOUT}
plan: {}
states: {train: failed}
reasons: {train: timed out}
