# On an edit of its work, a cancelled job runs again.
history:
  - manifests: {train: {run: a}}
    observed: {train: CANCELLED}
manifests: {train: {run: b}}
plan: {train: submit}
reasons: {train: work changed}
