# A pass that died after submitting a replacement leaves only the cancellation.
history:
  - manifests: {train: {run: a}}
    observed: {train: RUNNING}
  - manifests: {train: {run: b}}
    receipt: unknown
    observed: {train#1: RUNNING, train#2: PENDING}
plan: {train: cancel}
reasons: {train: replaced by}
