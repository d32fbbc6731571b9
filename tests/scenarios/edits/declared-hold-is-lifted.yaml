# A hold that the manifest asked for goes with the key.
history:
  - manifests: {train: {run: a, sbatch: {hold: true}}}
    observed: {train: {squeue: {state: PENDING, reason: JobHeldUser}}}
manifests: {train: {run: a}}
plan: {train: replace}
next: {train: {held: false}}
