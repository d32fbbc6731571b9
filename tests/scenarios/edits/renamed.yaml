# A renamed job keeps its run, and those that need it keep theirs.
history:
  - manifests: {old: {run: a}, test: {run: c, needs: [old]}}
    observed: {old: COMPLETED, test: RUNNING}
manifests: {train: {run: a, renamed_from: old}, test: {run: c, needs: [train]}}
plan: {}
states: {train: succeeded, test: running}
