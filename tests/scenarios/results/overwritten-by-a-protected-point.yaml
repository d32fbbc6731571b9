# The point that was replaced ran on, and ended last.
history:
  - manifests: {a: {run: $MATRIX_REF, matrix: {ref: [hg19]}, outputs: {x: /data/x}, protect: true}}
    observed: {a.ref=hg19: RUNNING}
  - manifests: {a: {run: $MATRIX_REF, matrix: {ref: [hg38]}, outputs: {x: /data/x}}}
    observed: {a.ref=hg19: RUNNING, a.ref=hg38: COMPLETED}
  - observed: {a.ref=hg19: COMPLETED}
plan: {a.ref=hg38: submit}
reasons: {a.ref=hg38: a.ref=hg19 has since written}
