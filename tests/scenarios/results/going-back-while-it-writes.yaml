# The version that runs is replaced, and not just cancelled.
history:
  - manifests: &one {a: {run: one, workdir: /w, outputs: {x: out/x}}}
    observed: {a: COMPLETED}
  - manifests: {a: {run: two, workdir: /w, outputs: {all: out}}}
    observed: {a: RUNNING}
manifests: *one
plan: {a: replace}
