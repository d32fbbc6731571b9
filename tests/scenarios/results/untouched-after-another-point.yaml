# A new point exits 0 on the file that the old one left.
history:
  - manifests: {a: {run: $MATRIX_REF, matrix: {ref: [hg19]}, outputs: {x: /data/x}}}
    observed: {a.ref=hg19: COMPLETED}
  - manifests: {a: {run: $MATRIX_REF, matrix: {ref: [hg38]}, outputs: {x: /data/x}}}
    observed: {a.ref=hg38: {squeue: COMPLETED, record: [{verdict: succeeded, untouched: x}]}}
plan: {}
outdated: [a.ref=hg38]
