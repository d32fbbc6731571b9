# When it is given retries and labels, a cancelled job is resubmitted.
history:
  - manifests: {train: {run: a}}
    observed: {train: CANCELLED}
manifests: {train: {run: a, retries: {failed: 1, cancelled: 1}, labels: {team: x}}}
plan: {train: resubmit}
