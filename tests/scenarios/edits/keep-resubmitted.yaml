# Under on_change: keep, an edit does not replace a resubmission that is still queued.
history:
  - manifests: {train: {run: a}}
    observed: {train: PREEMPTED}
  - observed: {train: PENDING}
manifests: {train: {run: b, on_change: keep}}
plan: {}
outdated: [train]
