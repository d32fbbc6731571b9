# A queued twin of a pack started and claimed a point while scancel was on its way. The pack has the other.
history:
  - manifests: {a: {run: x, matrix: {n: [1, 2]}, pack: 2}}
    observed: {a.n=1: {squeue: [PENDING, {state: PENDING, slurm_id: "902"}]}}
  - observed:
      a.n=1:
        squeue: [PENDING, {state: CANCELLED, slurm_id: "902"}]
        record: [{ended: 0}]
        claimant: "902"
plan: {a.n=1: submit}
states: {a.n=2: queued}
