# A twin in the queue is cancelled.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: [RUNNING, {state: PENDING, slurm_id: '7'}], record: [{}]}}
plan: {train: cancel}
states: {train: running}
reasons: {train: twin}
