# A point that is taken out of a frozen matrix is left alone too.
history:
  - manifests: {train: {run: a, matrix: {n: [1, 2]}}}
    observed: {train.n=1: RUNNING, train.n=2: RUNNING}
manifests: {train: {run: a, matrix: {n: [1]}, frozen: true}}
plan: {}
