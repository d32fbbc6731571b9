# While a backs off, b cannot start, and no point is queued behind it to take the place that a will need.
config: {limits: {max_active: 2}}
history:
  - manifests: {a: {run: a, retries: {failed: 5}}, b: {run: b, needs: [a]}, c: {run: c, needs: [b], matrix: {n: [1, 2]}}}
    observed: {a: FAILED, b: &stalled {squeue: {state: PENDING, reason: DependencyNeverSatisfied, dependency: 'afterok:101(failed)'}}}
  - observed: {a: FAILED, b: *stalled}
plan: {}
states: {a: retrying, b: queued, c.n=1: waiting}
reasons: {b: it needs a}
look_again: 5
