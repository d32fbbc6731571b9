history:
  - manifests: {a: {run: x, schedule: "0 * * * *"}}
    observed: {a: COMPLETED}
later: 900
manifests: {a: {run: y, schedule: "0 * * * *"}}
plan: {a: submit}
reasons: {a: "T15:00"}
