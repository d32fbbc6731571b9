# A hold outlasts an edit.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: {state: PENDING, reason: JobHeldUser}}}
manifests: {train: {run: b}}
plan: {train: replace}
next: {train: {held: true}}
