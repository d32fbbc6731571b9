# On an edit of its resources, a failed job runs again.
history:
  - manifests: {train: {run: a, time: 1h}}
    observed: {train: {squeue: {state: FAILED, exit_code: 1}}}
manifests: {train: {run: a, time: 2h}}
plan: {train: submit}
states: {train: failed}
