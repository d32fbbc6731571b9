# A pass died around an update, which was then reverted. Slurm may have the edit, so it is undone.
history:
  - manifests: {train: {run: a, time: 1h}}
    observed: {train: PENDING}
  - manifests: {train: {run: a, time: 2h}}
    observed: {train: PENDING}
manifests: {train: {run: a, time: 1h}}
plan: {train: update}
