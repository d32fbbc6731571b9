# When the content of its files changes, a queued job is left alone.
history:
  - manifests: {train: {run: a, files: [x.py]}}
    files: {x.py: one}
    observed: {train: PENDING}
files: {x.py: two}
plan: {}
states: {train: queued}
outdated: [train]
