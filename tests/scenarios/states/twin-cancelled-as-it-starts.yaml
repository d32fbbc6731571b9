# A queued twin started and won the claim while scancel was on its way. Nobody meant to cancel the work.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: [PENDING, {state: PENDING, slurm_id: "902"}]}}
  - observed:
      train:
        squeue: [{state: FAILED, exit_code: 199}, {state: CANCELLED, slurm_id: "902"}]
        record: [{verdict: terminated}]
        claimant: "902"
plan: {train: submit}
