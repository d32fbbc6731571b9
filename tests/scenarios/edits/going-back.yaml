# Going back to a version that succeeded reruns nothing.
history:
  - manifests: {train: {run: a}}
    observed: {train: COMPLETED}
  - manifests: {train: {run: b}}
    observed: {train: FAILED}
manifests: {train: {run: a}}
plan: {}
states: {train: succeeded}
