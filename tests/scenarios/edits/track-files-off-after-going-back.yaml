# The files that were gone back to stay in force once they are no longer tracked.
history:
  - manifests: {a: {run: a, files: [x.py], track_files: true}}
    files: {x.py: one}
    observed: {a: COMPLETED}
  - files: {x.py: two}
    observed: {a: RUNNING}
  - files: {x.py: one}
    observed: {a: CANCELLED}
manifests: {a: {run: a, files: [x.py]}}
plan: {}
states: {a: succeeded}
