# On an edit of its work, a succeeded job runs again.
history:
  - manifests: {train: {run: a}}
    observed: {train: COMPLETED}
manifests: {train: {run: b}}
plan: {train: submit}
reasons: {train: work changed}
