# When the content of its files changes, a failed job runs again.
history:
  - manifests: {train: {run: a, files: [x.py]}}
    files: {x.py: one}
    observed: {train: {squeue: {state: FAILED, exit_code: 1}}}
files: {x.py: two}
plan: {train: submit}
states: {train: failed}
outdated: [train]
