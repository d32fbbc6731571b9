# Nor is turning it off, after which the files no longer count.
history:
  - manifests: {a: {run: a, files: [x.py], track_files: true}, b: {run: b, needs: [a]}}
    files: {x.py: one}
    observed: {a: COMPLETED, b: RUNNING}
manifests: {a: {run: a, files: [x.py]}, b: {run: b, needs: [a]}}
files: {x.py: two}
plan: {}
outdated: [a, b]
