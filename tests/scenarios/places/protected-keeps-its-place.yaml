# A protected job gives way to nothing, and still counts.
config: {limits: {max_active: 2}}
history:
  - manifests: {a: {run: a}, b: {run: b, needs: [a], protect: true}}
    observed: {a: FAILED, b: {squeue: {state: PENDING, reason: DependencyNeverSatisfied, dependency: 'afterok:101(failed)'}}}
manifests: {a: {run: a}, b: {run: b, needs: [a], protect: true}, c: {run: c}, d: {run: d}}
plan: {c: submit}
states: {d: waiting}
