# Going back to a version that succeeded only cancels the one that runs.
history:
  - manifests: {train: {run: a}}
    observed: {train: COMPLETED}
  - manifests: {train: {run: b}}
    observed: {train: RUNNING}
manifests: {train: {run: a}}
plan: {train: cancel}
