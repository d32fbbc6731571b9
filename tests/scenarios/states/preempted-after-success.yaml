# Work that had finished before the preemption stays finished.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: PREEMPTED, record: [{verdict: succeeded, asked_slurm: true}]}}
plan: {}
states: {train: succeeded}
