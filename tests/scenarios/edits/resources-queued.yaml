# On an edit of its resources, a queued job is updated in place.
history:
  - manifests: {train: {run: a, time: 1h}}
    observed: {train: PENDING}
manifests: {train: {run: a, time: 2h}}
plan: {train: update}
states: {train: queued}
