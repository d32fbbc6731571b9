# New results make those of the jobs that need them stale.
history:
  - manifests: {up: {run: a, files: [x.py]}, down: {run: b, needs: [up]}}
    files: {x.py: one}
    observed: {up: COMPLETED, down: COMPLETED}
  - {order: retry-latest, only: [up], files: {x.py: two}, observed: {up: COMPLETED}}
plan: {down: submit}
outdated: [down]
