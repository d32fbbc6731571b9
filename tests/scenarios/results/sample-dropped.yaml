# The reason names the sample, however far down.
history:
  - manifests: {a: {run: $MATRIX_S, matrix: {s: [S4, S5]}}, b: &b {run: b, needs: [a]}, c: &c {run: c, needs: [b]}}
    observed: {a.s=S4: COMPLETED, a.s=S5: COMPLETED, b: COMPLETED, c: COMPLETED}
manifests: {a: {run: $MATRIX_S, matrix: {s: [S4]}}, b: *b, c: *c}
plan: {b: submit, c: submit}
reasons: {b: a.s=S5 was dropped, c: a.s=S5 was dropped}
reruns: [b, c]
