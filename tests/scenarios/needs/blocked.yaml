# A dependent of a failed job stays queued, and names it.
history:
  - manifests: {prep: {run: a}, train: {run: b, needs: [prep]}}
    observed: {prep: FAILED, train: {squeue: {state: PENDING, reason: DependencyNeverSatisfied, dependency: 'afterok:101(failed)'}}}
plan: {}
states: {train: blocked}
reasons: {train: prep}
