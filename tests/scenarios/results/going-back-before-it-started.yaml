# A version that never started has overwritten nothing.
history:
  - manifests: &one {a: {run: one, outputs: {x: /data/x}}}
    observed: {a: COMPLETED}
  - manifests: {a: {run: two, outputs: {x: /data/x}}}
    observed: {a: PENDING}
manifests: *one
plan: {a: cancel}
