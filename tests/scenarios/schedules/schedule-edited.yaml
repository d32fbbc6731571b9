history:
  - manifests: {a: {run: x, schedule: "0 * * * *"}}
    observed: {a: PENDING}
manifests: {a: {run: x, schedule: "50 * * * *"}}
plan: {a: replace}
reasons: {a: "T13:50"}
