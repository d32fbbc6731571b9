# An attempt with no id and no trace is sent again under its token.
history:
  - manifests: {train: {run: a}}
    receipt: unknown
    observed: {}
plan: {train: submit}
next: {train: {same: [token, version, files]}}
