# The pack itself runs again what was ended with it.
history:
  - manifests: {s: {run: $MATRIX_N, matrix: {n: [1, 2, 3]}, pack: 3}}
    observed:
      s.n=1: {squeue: {state: PENDING, restarts: 1}, record: [{verdict: succeeded, is_over: true}]}
      s.n=2: {record: [{verdict: requeued, is_over: true}]}
plan: {}
states: {s.n=1: succeeded, s.n=2: queued, s.n=3: queued}
