# A rename takes along the points that the matrix has dropped for now.
history:
  - manifests: {a: {run: x, matrix: {n: [1, 2]}}}
    observed: {a.n=1: COMPLETED, a.n=2: COMPLETED}
  - manifests: {b: {run: x, matrix: {n: [1]}, renamed_from: a}}
manifests: {b: {run: x, matrix: {n: [1, 2]}}}
plan: {}
