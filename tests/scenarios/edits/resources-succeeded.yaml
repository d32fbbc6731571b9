# On an edit of its resources, a succeeded job is left alone.
history:
  - manifests: {train: {run: a, time: 1h}}
    observed: {train: COMPLETED}
manifests: {train: {run: a, time: 2h}}
plan: {}
states: {train: succeeded}
