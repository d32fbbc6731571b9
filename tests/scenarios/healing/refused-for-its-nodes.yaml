# Slurm may know of a need that we do not.
history:
  - manifests: {train: {run: a, retries: {failed: 1}}}
    observed: {train: FAILED}
  - receipt: refused
plan: {train: resubmit}
next: {train: {avoids: ""}}
