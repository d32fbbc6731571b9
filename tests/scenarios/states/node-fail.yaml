# A node's failure is retried by default.
history:
  - manifests: {train: {run: a}}
    observed: {train: NODE_FAIL}
plan: {train: resubmit}
states: {train: retrying}
