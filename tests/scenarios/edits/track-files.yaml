# With track_files, the content of files is work.
history:
  - manifests: {train: {run: a, files: [x.py], track_files: true}}
    files: {x.py: one}
    observed: {train: RUNNING}
files: {x.py: two}
plan: {train: replace}
