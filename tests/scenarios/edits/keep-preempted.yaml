# Under on_change: keep, a preempted job resumes with the work that it had.
history:
  - manifests: {train: {run: a}}
    observed: {train: PREEMPTED}
manifests: {train: {run: b, on_change: keep}}
plan: {train: resubmit}
next: {train: {same: [version, files]}}
