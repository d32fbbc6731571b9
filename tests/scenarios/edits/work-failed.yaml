# On an edit of its work, a failed job runs again.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: {state: FAILED, exit_code: 1}}}
manifests: {train: {run: b}}
plan: {train: submit}
reasons: {train: work changed}
