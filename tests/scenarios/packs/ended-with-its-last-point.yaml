history:
  - manifests: {a: {run: x, matrix: {n: [1, 2]}, pack: 2}}
    observed:
      a.n=1: {squeue: RUNNING, record: [{verdict: succeeded, is_over: true}]}
      a.n=2: {record: [{ended: 0}]}
order: cancel
only: [a.n=2]
plan: {a.n=2: cancel}
scancel: [a.n=2]
