# allow_failed goes ahead of a failure.
history:
  - manifests: {prep: {run: a}}
    observed: {prep: FAILED}
manifests: {prep: {run: a}, train: {run: b, needs: [{job: prep, allow_failed: true}]}}
plan: {train: submit}
