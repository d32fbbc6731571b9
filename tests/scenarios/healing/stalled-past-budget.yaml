# The stalls after which it requeued itself count too.
history:
  - manifests: {train: {run: a, retries: {stalled: 1}}}
    observed: {train: {squeue: FAILED, record: [{verdict: stalled, requeued_itself: true}, {verdict: stalled}]}}
plan: {}
states: {train: failed}
