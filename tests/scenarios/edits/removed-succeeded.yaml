# When its manifest is removed, a succeeded job is left alone.
history:
  - manifests: {train: {run: a}}
    observed: {train: COMPLETED}
manifests: {}
plan: {}
