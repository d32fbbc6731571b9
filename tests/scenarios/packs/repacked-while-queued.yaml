# A pack that has not started is queued anew in the new size.
history:
  - manifests: {s: {run: $MATRIX_N, matrix: {n: [1, 2, 3]}, pack: 3}}
    observed: {s.n=1: PENDING}
manifests: {s: {run: $MATRIX_N, matrix: {n: [1, 2, 3]}, pack: 2}}
plan: {s.n=1: replace, s.n=2: replace, s.n=3: replace}
