# An attempt with no id is found by its claim.
history:
  - manifests: {train: {run: a}}
    receipt: unknown
    observed: {train: {record: [{verdict: succeeded}]}}
plan: {}
states: {train: succeeded}
