# A service that someone cancelled stays down.
history:
  - manifests: {train: {run: a, restart: always}}
    observed: {train: CANCELLED}
plan: {}
states: {train: cancelled}
