history:
  - manifests: {a: {run: x, schedule: "0 * * * *"}, b: {run: x, needs: [a]}}
    observed: {a: COMPLETED, b: COMPLETED}
later: 900
order: tend
plan: {a: submit, b: submit}
