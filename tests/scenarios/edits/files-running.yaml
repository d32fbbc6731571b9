# When the content of its files changes, a running job is left alone.
history:
  - manifests: {train: {run: a, files: [x.py]}}
    files: {x.py: one}
    observed: {train: RUNNING}
files: {x.py: two}
plan: {}
states: {train: running}
outdated: [train]
