# When its manifest is removed, a cancelled job is left alone.
history:
  - manifests: {train: {run: a}}
    observed: {train: CANCELLED}
manifests: {}
plan: {}
