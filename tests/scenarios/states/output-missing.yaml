# A missing output fails a job that exited 0.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: FAILED, record: [{verdict: failed, exit_code: 0, missing: model}]}}
plan: {}
states: {train: failed}
reasons: {train: 'missing output: model'}
