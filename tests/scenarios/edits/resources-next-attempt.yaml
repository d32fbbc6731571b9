# Resources that were edited during a run apply to its resubmission, which keeps its code.
history:
  - manifests: {train: {run: a, files: [x.py], gpus: 1}}
    files: {x.py: one}
    observed: {train: PREEMPTED}
manifests: {train: {run: a, files: [x.py], gpus: 2}}
files: {x.py: two}
plan: {train: resubmit}
next: {train: {number: 2, options: {gpus: '2'}, same: [version, files]}}
