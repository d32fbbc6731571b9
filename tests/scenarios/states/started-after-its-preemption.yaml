# The signal was slow, so the work began after the end that accounting has for its job.
history:
  - manifests: {train: {run: a}}
    observed: {train: {sacct: {state: PREEMPTED, ended: 5}, record: [{ended: 0}]}}
plan: {train: resubmit}
