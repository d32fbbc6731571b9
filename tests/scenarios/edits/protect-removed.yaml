# Protection that was added during a run outlasts the file.
history:
  - manifests: {train: {run: a}}
    observed: {train: RUNNING}
  - manifests: {train: {run: a, protect: true}}
    observed: {train: RUNNING}
manifests: {}
plan: {}
reasons: {train: protected}
