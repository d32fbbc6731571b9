# Of two packs with one token, one has run a point and was then ended. The other will run what nobody has claimed.
history:
  - manifests: {a: {run: x, matrix: {n: [1, 2]}, pack: 2}}
    observed:
      a.n=1:
        squeue: [CANCELLED, {state: PENDING, slurm_id: "102", restarts: 1}]
        record: [{verdict: succeeded, is_over: true}]
plan: {}
states: {a.n=1: succeeded, a.n=2: queued}
