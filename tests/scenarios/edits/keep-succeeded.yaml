# on_change: keep reruns neither the job nor those that need it.
history:
  - manifests: {train: {run: a}, test: {run: c, needs: [train]}}
    observed: {train: COMPLETED, test: COMPLETED}
manifests: {train: {run: b, on_change: keep}, test: {run: c, needs: [train]}}
plan: {}
outdated: [train, test]
