# A dependent follows its parent's resubmission.
history:
  - manifests: {prep: {run: a}, train: {run: b, needs: [prep]}}
    observed: {prep: PREEMPTED, train: {squeue: {state: PENDING, reason: DependencyNeverSatisfied, dependency: 'afterok:101(failed)'}}}
plan: {prep: resubmit, train: update}
