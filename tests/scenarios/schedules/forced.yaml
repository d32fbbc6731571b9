history:
  - manifests: {a: {run: x, schedule: "0 * * * *"}}
    observed: {a: PENDING}
order: retry-force
plan: {a: replace}
next: {a: {same: [files]}}
