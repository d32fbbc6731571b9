# Adding `key` keeps what has run, even as the sheet gains a column and respells one that nothing reads.
history:
  - manifests: {a: {run: echo $MATRIX_REF, matrix: {from: s.csv}}, b: &b {run: b, needs: [a]}}
    files: {s.csv: "Sample,ref,date\nS1,hg38,2024-01-02\nS2,hg38,2024-01-03\n"}
    observed: {'a.Sample=S1,date=2024-01-02,ref=hg38': COMPLETED, 'a.Sample=S2,date=2024-01-03,ref=hg38': RUNNING, b: {squeue: {state: PENDING, dependency: 'afterok:101_1(unfulfilled)'}}}
manifests: {a: {run: echo $MATRIX_REF, matrix: {from: {file: s.csv, key: sample}}}, b: *b}
files: {s.csv: "SAMPLE,REF,date,note\nS1,hg38,1/2/24,\nS2,hg38,1/3/24,#N/A\n"}
plan: {}
states: {a.sample=S1: succeeded, a.sample=S2: running}
