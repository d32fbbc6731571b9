# Going back to an attempt does not bring back the order that it once carried.
history:
  - manifests: {train: {run: a}}
    observed: {train: COMPLETED}
  - {manifests: {train: {run: b}}, order: retry-force, observed: {train: COMPLETED}}
  - manifests: {train: {run: a}}
plan: {}
