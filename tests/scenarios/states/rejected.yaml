# A refused job is tried again as the same attempt.
history:
  - manifests: {train: {run: a}}
    receipt: refused
    observed: {}
plan: {train: submit}
states: {train: rejected}
next: {train: {number: 1, same: [token, version, files]}}
