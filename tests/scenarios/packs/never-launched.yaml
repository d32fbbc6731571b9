# A pack that could start no point has failed, or it would be sent for ever.
history:
  - manifests: {s: {run: $MATRIX_N, matrix: {n: [1, 2, 3]}, pack: 3}}
    observed: {s.n=1: FAILED}
plan: {}
states: {s.n=1: failed, s.n=3: failed}
