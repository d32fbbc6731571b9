# Tracked files that succeeded once are not run again.
history:
  - manifests: {a: {run: a, files: [x.py]}}
    files: {x.py: one}
    observed: {a: COMPLETED}
  - manifests: {a: {run: a, files: [x.py], track_files: true}}
    files: {x.py: two}
    observed: {a: FAILED}
files: {x.py: one}
plan: {}
states: {a: succeeded}
