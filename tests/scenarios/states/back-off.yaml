# Repeated quick failures back off.
history:
  - manifests: {train: {run: a, retries: {failed: 5}}}
    observed: {train: FAILED}
  - observed: {train: FAILED}
plan: {}
states: {train: retrying}
