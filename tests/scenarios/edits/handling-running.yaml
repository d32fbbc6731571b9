# When it is given retries and labels, a running job is left alone.
history:
  - manifests: {train: {run: a}}
    observed: {train: RUNNING}
manifests: {train: {run: a, retries: {failed: 1, cancelled: 1}, labels: {team: x}}}
plan: {}
