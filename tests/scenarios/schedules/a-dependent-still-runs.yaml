history:
  - manifests: {a: {run: x, schedule: "0 * * * *"}, b: {run: x, needs: [a]}}
    observed: {a: COMPLETED, b: RUNNING}
later: 16000
plan: {}
states: {a: succeeded}
outdated: []
