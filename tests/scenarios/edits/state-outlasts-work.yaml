# New work finds the old checkpoint, which the plan warns of.
history:
  - manifests: {train: {run: a $RECONCILER_STATE}}
    observed: {train: RUNNING}
manifests: {train: {run: b $RECONCILER_STATE}}
plan: {train: replace}
warning: start afresh
