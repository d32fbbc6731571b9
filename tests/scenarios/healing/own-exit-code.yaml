# Without a watchdog or a node check, their exit codes are the work's own.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: {state: FAILED, exit_code: 194}}}
plan: {}
reasons: {train: failed with exit code 194}
