# A job that was cancelled for its removal comes back with its file.
history:
  - manifests: {train: {run: a}}
    observed: {train: RUNNING}
  - manifests: {}
    observed: {train: CANCELLED}
manifests: {train: {run: a}}
plan: {train: submit}
next: {train: {number: 2}}
