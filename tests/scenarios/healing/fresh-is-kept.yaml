# Later attempts go on in the state folder that `--fresh` gave.
history:
  - manifests: {a: {run: a}}
    observed: {a: FAILED}
  - order: retry fresh
    observed: {a: PREEMPTED}
plan: {a: resubmit}
next: {a: {number: 3, fresh: 2}}
