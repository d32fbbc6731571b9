history:
  - manifests: {a: {run: x}}
    observed: {a: COMPLETED}
  - manifests: {a: {run: x, schedule: "0 * * * *"}}
    observed: {a: PENDING}
manifests: {a: {run: x}}
plan: {a: cancel}
