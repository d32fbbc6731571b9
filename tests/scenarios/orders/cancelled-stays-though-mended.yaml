# A retry that was cancelled is cancelled, not failed, so new resources do not bring it back.
history:
  - manifests: {train: {run: a}}
    observed: {train: PREEMPTED}
  - order: cancel
manifests: {train: {run: a, mem: 2G}}
plan: {}
states: {train: cancelled}
