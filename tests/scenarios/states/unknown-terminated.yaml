# Termination without a cause is not guessed at.
history:
  - manifests: {train: {run: a}}
    observed: {train: {record: [{verdict: terminated}]}}
plan: {}
states: {train: unknown}
