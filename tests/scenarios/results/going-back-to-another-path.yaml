# Versions with paths of their own leave each other alone.
history:
  - manifests: &one {a: {run: one, outputs: {x: /data/x}}}
    observed: {a: COMPLETED}
  - manifests: {a: {run: two, outputs: {x: /data/x2}}}
    observed: {a: COMPLETED}
manifests: *one
plan: {}
outdated: []
