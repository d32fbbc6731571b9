# Reverting a rename needs no renamed_from.
history:
  - manifests: {a: {run: x}}
    observed: {a: RUNNING}
  - manifests: {b: {run: x, renamed_from: a}}
    observed: {b: RUNNING}
manifests: {a: {run: x}}
plan: {}
states: {a: running}
