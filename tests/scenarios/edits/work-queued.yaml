# On an edit of its work, a queued job is replaced.
history:
  - manifests: {train: {run: a}}
    observed: {train: PENDING}
manifests: {train: {run: b}}
plan: {train: replace}
reasons: {train: work changed}
