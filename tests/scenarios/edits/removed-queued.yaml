# When its manifest is removed, a queued job is cancelled.
history:
  - manifests: {train: {run: a}}
    observed: {train: PENDING}
manifests: {}
plan: {train: cancel}
