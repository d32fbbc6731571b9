# Once the site has turned other work away, a blocked job gives way to it.
history:
  - manifests: {a: {run: a}, b: {run: b, needs: [a]}}
    observed: &seen {a: FAILED, b: {squeue: {state: PENDING, reason: DependencyNeverSatisfied, dependency: 'afterok:101(failed)'}}}
  - manifests: {a: {run: a}, b: {run: b, needs: [a]}, other: {run: c}}
    receipt: limit
    observed: *seen
plan: {b: cancel, other: submit}
