# `--remake` goes back as far as outputs are gone, and reruns nothing else.
history:
  - manifests: &old {a: {run: a, outputs: {x: x}}, b: {run: b, needs: [a], outputs: {y: y}}, c: {run: c, needs: [b]}}
    observed: {a: COMPLETED, b: COMPLETED, c: COMPLETED}
manifests: {<<: *old, d: {run: d, needs: [b]}}
gone: [a, b]
order: retry
remake: true
only: [d]
plan: {a: submit, b: submit, d: submit}
next: {b: {same: [version, files]}}
