# A job that succeeded just as it was being cancelled stays finished.
history:
  - manifests: {train: {run: a}}
    observed: {train: RUNNING}
  - manifests: {}
    observed: {train: COMPLETED}
manifests: {train: {run: a}}
plan: {}
states: {train: succeeded}
