# A blocked member has ended.
history:
  - manifests:
      a: {run: $MATRIX_S, matrix: {s: [A, B]}}
      b: {run: b, matrix: {from: {job: a}}, needs: [{job: a, each: true}]}
      c: {run: c, needs: [{job: b, only: succeeded}]}
    observed: {a.s=A: COMPLETED, a.s=B: FAILED, b.s=A: COMPLETED, b.s=B: {squeue: {state: PENDING, dependency: 'aftercorr:101_*(failed)'}}}
plan: {c: submit}
