# After the pause, the job is resubmitted.
history:
  - manifests: {train: {run: a, retries: {failed: 5}}}
    observed: {train: FAILED}
  - observed: {train: FAILED}
later: 60
plan: {train: resubmit}
next: {train: {number: 3}}
