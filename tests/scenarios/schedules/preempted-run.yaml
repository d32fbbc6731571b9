history:
  - manifests: {a: {run: x, schedule: "0 * * * *"}}
    observed: {a: PREEMPTED}
later: 16000
plan: {a: resubmit}
next: {a: {same: [version, files]}}
