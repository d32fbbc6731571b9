# A job with a checkpoint resumes after a timeout.
history:
  - manifests: {train: {run: a, checkpoint: {signal: USR1, before: 2m}}}
    observed: {train: TIMEOUT}
plan: {train: resubmit}
states: {train: retrying}
