# A pack that runs keeps its points.
history:
  - manifests: {s: {run: $MATRIX_N, matrix: {n: [1, 2, 3]}, pack: 3}}
    observed: {s.n=1: {squeue: RUNNING, record: [{}]}}
manifests: {s: {run: $MATRIX_N, matrix: {n: [1, 2, 3]}}}
plan: {}
