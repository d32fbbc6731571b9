history:
  - manifests: {a: {run: x, schedule: "0 * * * *"}}
    observed: {a: COMPLETED}
later: 16000
plan: {a: submit}
reasons: {a: "T18:00"}
