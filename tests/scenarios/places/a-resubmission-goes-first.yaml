# The place of a preempted job is not taken by a new one that happens to come before it.
config: {limits: {max_active: 1}}
history:
  - manifests: {z: {run: z}}
    observed: {z: PREEMPTED}
manifests: {a: {run: a}, z: {run: z}}
plan: {z: resubmit}
states: {a: waiting}
