# A job that started just as it was being replaced is the one that counts.
history:
  - manifests: {train: {run: a}}
    observed: {train: PENDING}
  - manifests: {train: {run: a, gpus: 1}}
    observed: {"train#1": RUNNING, "train#2": CANCELLED}
plan: {}
states: {train: running}
