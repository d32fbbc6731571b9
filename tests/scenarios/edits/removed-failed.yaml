# When its manifest is removed, a failed job is left alone.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: {state: FAILED, exit_code: 1}}}
manifests: {}
plan: {}
