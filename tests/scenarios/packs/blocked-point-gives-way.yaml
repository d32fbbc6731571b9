# The point whose need has failed leaves its pack, which then waits only for what the others need.
history:
  - manifests:
      a: {run: $MATRIX_N, matrix: {n: [1, 2]}}
      b: {run: $MATRIX_N, matrix: {n: [1, 2]}, needs: [{job: a, each: true}], pack: 2}
    observed: {a.n=1: FAILED, a.n=2: RUNNING, b.n=1: {squeue: {state: PENDING, dependency: 'afterok:101_0(failed),afterok:101_1'}}}
plan: {b.n=1: cancel, b.n=2: update}
states: {b.n=1: blocked}
