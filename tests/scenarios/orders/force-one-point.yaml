# One finished point runs again, and then what needs it, once.
history:
  - manifests:
      align: {run: a, matrix: {s: [A, B], lane: [1]}}
      call: {run: b, matrix: {s: [A, B]}, needs: [{job: align, each: true}]}
    observed: {"align.lane=1,s=A": COMPLETED, "align.lane=1,s=B": COMPLETED, call.s=A: COMPLETED, call.s=B: COMPLETED}
  - {order: retry-force, only: [align.s=B], receipt: refused}
  - observed: {"align.lane=1,s=B": COMPLETED, call.s=B: COMPLETED}
plan: {}
states: {"align.lane=1,s=B": succeeded, call.s=B: succeeded}
outdated: []
