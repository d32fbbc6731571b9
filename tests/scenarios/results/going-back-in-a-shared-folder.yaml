# With no declared outputs nothing shows what is left, so the job is outdated, and so are those that need it.
history:
  - manifests: &one {a: {run: one, workdir: /w}, b: {run: b, needs: [a]}}
    observed: {a: COMPLETED, b: COMPLETED}
  - manifests: {a: {run: two, workdir: /w}, b: {run: b, needs: [a]}}
    observed: {a: COMPLETED, b: COMPLETED}
manifests: *one
plan: {}
outdated: [a, b]
