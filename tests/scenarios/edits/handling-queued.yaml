# When it is given retries and labels, a queued job is left alone.
history:
  - manifests: {train: {run: a}}
    observed: {train: PENDING}
manifests: {train: {run: a, retries: {failed: 1, cancelled: 1}, labels: {team: x}}}
plan: {}
