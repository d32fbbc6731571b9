# On an edit of its resources, a cancelled job is left alone.
history:
  - manifests: {train: {run: a, time: 1h}}
    observed: {train: CANCELLED}
manifests: {train: {run: a, time: 2h}}
plan: {}
states: {train: cancelled}
