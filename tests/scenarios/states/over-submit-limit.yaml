# A job over Slurm's submit limit waits, and spends nothing.
history:
  - manifests: {train: {run: a}}
    receipt: limit
    observed: {}
plan: {train: submit}
states: {train: waiting}
next: {train: {number: 1}}
