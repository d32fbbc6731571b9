# The removed job finished before it could be cancelled. Its stand-in does no work, and is not replaced by one that would.
history:
  - manifests: {train: {run: a}, other: {run: b}}
    observed: {train: RUNNING}
  - manifests: {other: {run: b}}
    observed: {train: RUNNING}
  - manifests: {train: {run: a}, other: {run: b}}
    observed: {"train#1": COMPLETED, "train#2": PENDING}
manifests: {train: {run: a, gpus: 1}, other: {run: b}}
plan: {}
