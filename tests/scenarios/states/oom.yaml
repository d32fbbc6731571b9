# Running out of memory is a failure, even with exit code 0.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: {state: OUT_OF_MEMORY, exit_code: 0}}}
plan: {}
states: {train: failed}
reasons: {train: out of memory}
