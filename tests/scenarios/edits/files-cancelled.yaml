# When the content of its files changes, a cancelled job is left alone.
history:
  - manifests: {train: {run: a, files: [x.py]}}
    files: {x.py: one}
    observed: {train: CANCELLED}
files: {x.py: two}
plan: {}
states: {train: cancelled}
outdated: [train]
