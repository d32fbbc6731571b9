# A protected job that is blocked by an edit has not failed, so nothing goes ahead of it.
history:
  - manifests: {a: {run: a}, b: &b {run: b, needs: [a], protect: true}, c: &c {run: c, needs: [{job: b, allow_failed: true}]}}
    observed:
      a: RUNNING
      b: {squeue: {state: PENDING, dependency: 'afterok:101(unfulfilled)'}}
      c: &waits {squeue: {state: PENDING, dependency: 'afterany:102(unfulfilled)'}}
  - manifests: {a: {run: x}, b: *b, c: *c}
    observed: {a: RUNNING, b: {squeue: {state: PENDING, dependency: 'afterok:101(failed)'}}, c: *waits}
plan: {}
states: {b: blocked, c: queued}
