# on_change: wait then runs the new work.
history:
  - manifests: {train: {run: a}}
    observed: {train: COMPLETED}
manifests: {train: {run: b, on_change: wait}}
plan: {train: submit}
