# Any edit of a service's resources replaces it.
history:
  - manifests: {train: {run: a, restart: always}}
    observed: {train: RUNNING}
manifests: {train: {run: a, restart: always, mem: 1G}}
plan: {train: replace}
