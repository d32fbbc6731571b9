# Editing a finished job reruns those that need it.
history:
  - manifests: {prep: {run: a}, train: {run: b, needs: [prep]}}
    observed: {prep: COMPLETED, train: COMPLETED}
manifests: {prep: {run: c}, train: {run: b, needs: [prep]}}
plan: {prep: submit, train: submit}
reasons: {train: a job that it needs}
