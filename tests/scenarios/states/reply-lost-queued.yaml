# An attempt with no id is found in the queue by its token.
history:
  - manifests: {train: {run: a}}
    receipt: unknown
    observed: {train: PENDING}
plan: {}
states: {train: queued}
