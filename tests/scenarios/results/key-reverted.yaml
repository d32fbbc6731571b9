# Taking `key` out again reruns nothing either.
history:
  - {manifests: &old {a: {run: a, matrix: {from: s.csv}}}, files: {s.csv: "sample,ref\nS1,x\n"}, observed: {'a.ref=x,sample=S1': COMPLETED}}
  - manifests: {a: {run: a, matrix: {from: {file: s.csv, key: sample}}}}
manifests: *old
plan: {}
