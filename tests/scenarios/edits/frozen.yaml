# Nothing is done to a frozen job.
history:
  - manifests: {train: {run: a}}
    observed: {train: PREEMPTED}
manifests: {train: {run: b, frozen: true}}
plan: {}
