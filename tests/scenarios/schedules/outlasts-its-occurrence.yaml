history:
  - manifests: {a: {run: x, schedule: "0 * * * *"}}
    observed: {a: RUNNING}
later: 16000
plan: {}
