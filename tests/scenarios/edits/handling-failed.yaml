# When it is given retries and labels, a failed job is resubmitted.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: {state: FAILED, exit_code: 1}}}
manifests: {train: {run: a, retries: {failed: 1, cancelled: 1}, labels: {team: x}}}
plan: {train: resubmit}
