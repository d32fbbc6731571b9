history:
  - manifests: {a: {run: x, schedule: "0 * * * *"}, b: {run: x, needs: [a]}}
    observed: {a: FAILED, b: {squeue: {state: PENDING, reason: DependencyNeverSatisfied}}}
later: 900
plan: {a: submit, b: replace}
reasons: {a: "T15:00", b: "T15:00"}
