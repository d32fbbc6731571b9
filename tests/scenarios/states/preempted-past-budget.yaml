# Past its budget, a preempted job has failed.
history:
  - manifests: {train: {run: a, retries: {preempted: 0}}}
    observed: {train: PREEMPTED}
plan: {}
states: {train: failed}
