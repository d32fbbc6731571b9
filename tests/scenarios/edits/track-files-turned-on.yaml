# Turning track_files on is no edit of the work.
history:
  - manifests: {a: {run: a, files: [x.py]}, b: {run: b, files: [x.py], needs: [a]}}
    files: {x.py: one}
    observed: {a: COMPLETED, b: RUNNING}
manifests: {a: {run: a, files: [x.py], track_files: true}, b: {run: b, files: [x.py], needs: [a], track_files: true}}
plan: {}
outdated: []
