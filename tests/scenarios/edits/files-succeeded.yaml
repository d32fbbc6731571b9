# When the content of its files changes, a succeeded job is left alone.
history:
  - manifests: {train: {run: a, files: [x.py]}}
    files: {x.py: one}
    observed: {train: COMPLETED}
files: {x.py: two}
plan: {}
states: {train: succeeded}
outdated: [train]
