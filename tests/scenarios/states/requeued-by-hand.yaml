# A job that failed, was requeued by hand and has succeeded since, has succeeded.
history:
  - manifests: {train: {run: a}}
    observed: {train: FAILED}
  - observed: {train: {squeue: {state: COMPLETED, restarts: 1}}}
manifests: {train: {run: a, time: 10m}}
plan: {}
states: {train: succeeded}
