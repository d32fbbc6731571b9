# A rerun that is waiting can be cancelled.
history:
  - manifests: {train: {run: a}}
    observed: {train: COMPLETED}
  - {manifests: {train: {run: b, secrets: [KEY]}}, order: cancel}
manifests: {train: {run: b}}
plan: {}
states: {train: cancelled}
