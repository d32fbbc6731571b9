# Trading the names of two needs is an edit.
history:
  - manifests: {m: &m {run: $MATRIX_S, matrix: {s: [N, T]}, outputs: {bam: b}}, c: {run: c, needs: [{job: m.s=N, as: tumor}, {job: m.s=T, as: normal}]}}
    observed: {m.s=N: COMPLETED, m.s=T: COMPLETED, c: COMPLETED}
manifests: {m: *m, c: {run: c, needs: [{job: m.s=T, as: tumor}, {job: m.s=N, as: normal}]}}
plan: {c: submit}
