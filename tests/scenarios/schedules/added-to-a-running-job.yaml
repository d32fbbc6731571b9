history:
  - manifests: {a: {run: x}}
    observed: {a: RUNNING}
manifests: {a: {run: x, schedule: "0 * * * *"}}
plan: {}
