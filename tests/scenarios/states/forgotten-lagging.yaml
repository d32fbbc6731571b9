# Accounting that still shows an earlier start does not.
history:
  - manifests: {train: {run: a}}
    observed: {train: {sacct: {state: PREEMPTED, ended: 5}, record: [{verdict: requeued}, {number: 1, verdict: failed}]}}
plan: {}
states: {train: failed}
