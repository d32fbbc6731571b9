# A stranger with our id is not our job.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: {state: COMPLETED, workdir: /home/me}}}
plan: {}
states: {train: unknown}
