# Two packs with one token run. The one whose point is cancelled may claim the other point at any moment.
history:
  - manifests: {a: {run: x, matrix: {n: [1, 2]}, pack: 2}}
    observed:
      a.n=1:
        squeue: [RUNNING, {state: RUNNING, slurm_id: "902"}]
        record: [{ended: 0}]
        claimant: "902"
order: cancel
only: [a.n=1]
plan: {a.n=1: cancel}
scancel: []
