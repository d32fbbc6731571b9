# It runs again when its list changes.
history:
  - manifests: {a: {run: $MATRIX_S, matrix: {s: [A, B]}}, b: {run: b, needs: [{job: a, only: succeeded}]}}
    observed: {a.s=A: COMPLETED, a.s=B: FAILED}
  - observed: {b: COMPLETED}
  - {order: retry, only: [a], observed: {a.s=B: COMPLETED}}
plan: {b: submit}
reasons: {b: a.s=B was added}
