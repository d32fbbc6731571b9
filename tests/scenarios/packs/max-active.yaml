# A pack takes one place.
config: {limits: {max_active: 1}}
manifests: {s: {run: $MATRIX_N, matrix: {n: [1, 2, 3]}, pack: 2}}
plan: {s.n=1: submit, s.n=2: submit}
states: {s.n=3: waiting}
