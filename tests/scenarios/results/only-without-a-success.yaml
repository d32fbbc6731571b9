# With nothing to take, it is blocked.
history:
  - manifests: {a: {run: a}, b: {run: b, needs: [{job: a, only: succeeded}]}}
    observed: {a: FAILED}
plan: {}
states: {b: blocked}
