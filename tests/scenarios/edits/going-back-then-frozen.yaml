# Dependents rest on the version that the manifest went back to, not on the abandoned one.
history:
  - manifests: {a: {run: one}}
    observed: {a: COMPLETED}
  - manifests: {a: {run: two}}
    observed: {a: COMPLETED}
  - manifests: {a: {run: one}, c: {run: c, needs: [a]}}
    observed: {c: RUNNING}
manifests: {a: {run: three, frozen: true}, c: {run: c, needs: [a]}}
plan: {}
