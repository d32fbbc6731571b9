# A service comes back even after a success.
history:
  - manifests: {train: {run: a, restart: always}}
    observed: {train: COMPLETED}
plan: {train: resubmit}
states: {train: retrying}
