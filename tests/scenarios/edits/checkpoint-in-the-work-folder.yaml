# New work gets a new work folder, so there is no old checkpoint to warn of.
history:
  - manifests: {train: {run: a, checkpoint: {path: last.pt}}}
    observed: {train: RUNNING}
manifests: {train: {run: b, checkpoint: {path: last.pt}}}
plan: {train: replace}
warning: none
