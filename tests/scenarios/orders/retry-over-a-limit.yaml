# A retry that found no room is not forgotten.
history:
  - manifests: {train: {run: a}}
    observed: {train: FAILED}
  - {order: retry, receipt: limit}
plan: {train: resubmit}
next: {train: {same: [token, version, files]}}
