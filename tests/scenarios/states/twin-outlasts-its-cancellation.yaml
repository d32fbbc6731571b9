# A twin that started in time was left to run, so a later cancellation is someone's wish.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: [PENDING, {state: PENDING, slurm_id: "902"}]}}
  - observed: {train: {squeue: {state: RUNNING, slurm_id: "902"}, record: [{ended: 0}], claimant: "902"}}
  - observed: {train: {squeue: CANCELLED, record: [{verdict: terminated}]}}
plan: {}
states: {train: cancelled}
