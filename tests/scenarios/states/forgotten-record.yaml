# Without accounting, the wrapper's record speaks.
history:
  - manifests: {train: {run: a}}
    observed: {train: {record: [{verdict: preempted}]}}
plan: {train: resubmit}
states: {train: retrying}
