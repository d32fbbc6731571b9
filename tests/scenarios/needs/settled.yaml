# A dependency that is in force is left alone.
history:
  - manifests: {prep: {run: a}, train: {run: b, needs: [prep]}}
    observed: {prep: RUNNING, train: {squeue: {state: PENDING, reason: Dependency, dependency: 'afterok:101(unfulfilled)'}}}
plan: {}
