# A forced rerun voids the older successes, and the jobs that need it follow.
history:
  - manifests: &one {a: {run: one}, b: {run: b, needs: [a]}}
    observed: {a: COMPLETED, b: COMPLETED}
  - manifests: {a: {run: two}, b: {run: b, needs: [a]}}
    order: retry-force
    only: [a]
    observed: {a: COMPLETED}
manifests: *one
plan: {a: submit, b: submit}
reasons: {a: forced}
