# Another job, which is still declared, has written to the path meanwhile.
history:
  - manifests: &one {a: {run: a, outputs: {x: /data/x}}}
    observed: {a: COMPLETED}
  - manifests: {a: {run: a, outputs: {x: /data/y}}, b: {run: b, outputs: {x: /data/x}}}
    observed: {a: COMPLETED, b: COMPLETED}
manifests: {<<: *one, b: {run: b, outputs: {x: /data/z}}}
plan: {a: submit, b: submit}
reasons: {a: b has since written to /data/x}
