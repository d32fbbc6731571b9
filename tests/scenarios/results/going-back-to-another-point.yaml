# A point that is gone has written to the same path.
history:
  - manifests: &one {a: {run: $MATRIX_REF, matrix: {ref: [hg19]}, outputs: {x: /data/x}}}
    observed: {a.ref=hg19: COMPLETED}
  - manifests: {a: {run: $MATRIX_REF, matrix: {ref: [hg38]}, outputs: {x: /data/x}}}
    observed: {a.ref=hg38: COMPLETED}
manifests: *one
plan: {a.ref=hg19: submit}
reasons: {a.ref=hg19: a.ref=hg38 has since written}
reruns: [a.ref=hg19]
