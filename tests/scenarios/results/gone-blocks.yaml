# A job is not submitted without an output that it needs.
history:
  - manifests: {a: &a {run: a, outputs: {x: x}}}
    observed: {a: COMPLETED}
manifests: {a: *a, b: {run: b, needs: [a]}}
gone: [a]
plan: {}
states: {a: succeeded, b: blocked}
