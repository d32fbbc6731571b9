# Nor is one that had to wait for max_active.
config: {limits: {max_active: 1}}
history:
  - manifests: {a: {run: a}, b: {run: b}}
    observed: {a: FAILED}
  - observed: {b: RUNNING}
  - order: retry
    observed: {b: COMPLETED}
plan: {a: resubmit}
