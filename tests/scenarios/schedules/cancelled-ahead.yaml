history:
  - manifests: {a: {run: x, schedule: "0 * * * *"}}
    observed: {a: CANCELLED}
plan: {a: submit}
reasons: {a: "T15:00"}
