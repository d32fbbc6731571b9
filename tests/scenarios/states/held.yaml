# A held job is queued.
history:
  - manifests: {train: {run: a}}
    observed: {train: REQUEUE_HOLD}
plan: {}
states: {train: queued}
