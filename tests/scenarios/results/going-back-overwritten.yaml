# Going back runs the job again if a later version wrote to its output. What had finished on it stays finished.
history:
  - manifests: &one {a: {run: one, outputs: {x: /data/x}}, b: {run: b, needs: [a]}}
    observed: {a: COMPLETED, b: COMPLETED}
  - manifests: {a: {run: two, outputs: {x: /data/x}}, b: {run: b, needs: [a]}}
    observed: {a: FAILED}
manifests: *one
plan: {a: submit}
reasons: {a: /data/x}
states: {b: succeeded}
outdated: [a]
