# A new key makes new points, which the plan warns of.
history:
  - manifests: {align: {run: x, matrix: {sample: [A]}}}
    observed: {align.sample=A: COMPLETED}
manifests: {align: {run: x, matrix: {sample: [A], note: [n]}}}
plan: {"align.note=n,sample=A": submit}
warning: has other keys
