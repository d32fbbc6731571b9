# A column that the job reads is still its work.
history:
  - manifests: {a: {run: echo $MATRIX_REF, matrix: {from: s.csv}}}
    files: {s.csv: "sample,ref\nS1,hg19\nS2,hg19\n"}
    observed: {'a.ref=hg19,sample=S1': COMPLETED, 'a.ref=hg19,sample=S2': COMPLETED}
manifests: {a: {run: echo $MATRIX_REF, matrix: {from: {file: s.csv, key: sample}}}}
files: {s.csv: "sample,ref\nS1,hg19\nS2,hg38\n"}
plan: {a.sample=S2: submit}
reruns: [a.sample=S2]
