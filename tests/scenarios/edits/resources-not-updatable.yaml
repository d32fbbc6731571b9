# Slurm cannot change a queued job's GPUs, so it is replaced, and keeps its copy of the files.
history:
  - manifests: {train: {run: a, files: [x.py]}}
    files: {x.py: one}
    observed: {train: PENDING}
manifests: {train: {run: a, files: [x.py], gpus: 2}}
files: {x.py: two}
plan: {train: replace}
next: {train: {same: [version, files]}}
