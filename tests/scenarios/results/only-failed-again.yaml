# A retry that fails too leaves the list as it was.
history:
  - manifests: {a: {run: $MATRIX_S, matrix: {s: [A, B]}}, b: {run: b, needs: [{job: a, only: succeeded}]}}
    observed: {a.s=A: COMPLETED, a.s=B: FAILED}
  - observed: {b: COMPLETED}
  - {order: retry, only: [a], observed: {a.s=B: FAILED}}
plan: {}
states: {b: succeeded}
outdated: []
