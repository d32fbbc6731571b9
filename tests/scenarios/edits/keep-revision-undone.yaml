# Under on_change: keep, a revision that succeeded is done, whatever its work was.
history:
  - manifests: {train: {run: a, on_change: keep}}
    observed: {train: COMPLETED}
  - manifests: {train: {run: b, on_change: keep, revision: two}}
    observed: {train: RUNNING}
manifests: {train: {run: b, on_change: keep}}
plan: {train: cancel}
