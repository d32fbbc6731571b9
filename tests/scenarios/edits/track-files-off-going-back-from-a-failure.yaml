# The files are again those that succeeded, so there is nothing to mend, tracked or not.
history:
  - manifests: {train: {run: a, files: [x.py]}}
    files: {x.py: one}
    observed: {train: COMPLETED}
  - manifests: {train: {run: a, files: [x.py], track_files: true}}
    files: {x.py: two}
    observed: {train: FAILED}
manifests: {train: {run: a, files: [x.py]}}
files: {x.py: one}
plan: {}
states: {train: succeeded}
outdated: []
