# With `on_missing: remake`, an output is made again once it is wanted, and no sooner.
history:
  - manifests: &old {a: &a {run: a, outputs: {x: x}, on_missing: remake}, unwanted: *a}
    observed: {a: COMPLETED, unwanted: COMPLETED}
manifests: {<<: *old, b: {run: b, needs: [a]}}
gone: [a, unwanted]
plan: {a: submit, b: submit}
reruns: [a]
