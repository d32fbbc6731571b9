# New work that is told to start afresh finds no old checkpoint, so the plan warns of none.
history:
  - manifests: {train: {run: a $RECONCILER_STATE}}
    observed: {train: FAILED}
manifests: {train: {run: b $RECONCILER_STATE}}
order: retry fresh
plan: {train: submit}
next: {train: {number: 2, fresh: 2}}
warning: none
