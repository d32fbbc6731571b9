# `only: succeeded` stays out of the queue until every member has ended.
manifests: {a: {run: $MATRIX_S, matrix: {s: [A, B]}}, b: {run: b, needs: [{job: a, only: succeeded}]}}
plan: {a.s=A: submit, a.s=B: submit}
states: {b: waiting}
