# Once a remake has begun, the old success is void.
history:
  - manifests: {a: {run: a, outputs: {x: x}}}
    observed: {a: COMPLETED}
  - {order: retry, remake: true, gone: [a], observed: {a: FAILED}}
plan: {}
states: {a: failed}
