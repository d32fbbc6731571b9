# Cancelling withdraws a retry that is still pending.
history:
  - manifests: {train: {run: a}}
    observed: {train: FAILED}
  - {order: retry, receipt: limit}
  - order: cancel
plan: {}
