# Someone's cancellation is respected.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: CANCELLED, sacct: {state: CANCELLED, cancelled_by: admin}}}
plan: {}
states: {train: cancelled}
reasons: {train: by admin}
