# A queued job that started before it could be withdrawn runs on, and its replacement goes.
history:
  - manifests: {train: {run: a}}
    observed: {train: PENDING}
  - manifests: {train: {run: a, gpus: 1}}
    observed: {train#1: RUNNING, train#2: PENDING}
plan: {train: cancel}
states: {train: running}
