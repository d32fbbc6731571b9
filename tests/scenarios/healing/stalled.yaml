# Slurm says only that it failed. Its record has the cause, which has a budget of its own.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: FAILED, record: [{verdict: stalled}]}}
plan: {train: resubmit}
reasons: {train: "stalled; retry 1 of 3"}
