# The reason names the column, for the point and for the jobs that need it.
history:
  - manifests:
      a: {run: "$MATRIX_REF ${{ matrix.kit }}", matrix: {from: {file: s.csv, key: s}}}
      b: {run: b, needs: [a]}
    files: {s.csv: "s,ref,kit,note\nA,hg19,v1,x\nB,hg19,v1,x\nC,hg19,v1,x\n"}
    observed: {a.s=A: COMPLETED, a.s=B: COMPLETED, a.s=C: COMPLETED, b: COMPLETED}
files: {s.csv: "s,Ref,kit,note\nA,hg38,v1,y\nB,hg19,v2,y\nC,hg19,v1,y\n"}
plan: {a.s=A: submit, a.s=B: submit, b: submit}
reasons:
  a.s=A: "work changed: column ref is 'hg38', was 'hg19'"
  a.s=B: "work changed: column kit is 'v2', was 'v1'"
  b: since column ref of a.s=A changed
