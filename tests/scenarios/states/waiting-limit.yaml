# Jobs over max_active wait.
history:
  - manifests: {a: {run: a}}
    observed: {a: RUNNING}
config: {limits: {max_active: 2}}
manifests: {a: {run: a}, b: {run: b}, c: {run: c}}
plan: {b: submit}
states: {c: waiting}
reasons: {c: "it waits its turn, as limits.max_active is 2"}
