# It is outdated once a member succeeds after it ran.
history:
  - manifests: {a: {run: a}, b: {run: b, needs: [{job: a, allow_failed: true}]}, c: {run: c, needs: [b]}}
    observed: {a: FAILED, b: COMPLETED, c: COMPLETED}
  - {order: retry, only: [a], observed: {a: COMPLETED}}
plan: {}
outdated: [b, c]
