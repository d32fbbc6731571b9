# Were the old work made again, the two jobs would overwrite each other for ever.
history:
  - manifests: {a: {run: a, outputs: {x: /data/x}}}
    observed: {a: COMPLETED}
  - manifests: {a: {run: a, outputs: {x: /data/y}, on_change: keep}, b: {run: b, outputs: {x: /data/x}}}
    observed: {b: COMPLETED}
plan: {}
outdated: [a]
