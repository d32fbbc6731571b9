# Retries that a job spent by requeuing itself count.
history:
  - manifests: {train: {run: a, retries: {timeout: 1}}}
    observed: {train: {squeue: TIMEOUT, record: [{verdict: timeout, requeued_itself: true}, {verdict: timeout}]}}
plan: {}
states: {train: failed}
