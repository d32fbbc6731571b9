history:
  - manifests: {a: {run: x, schedule: "0 * * * *"}, b: {run: x, needs: [a]}}
    observed: {a: COMPLETED, b: COMPLETED}
later: 900
only: [b]
plan: {}
