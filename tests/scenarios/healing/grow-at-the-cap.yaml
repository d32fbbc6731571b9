history:
  - manifests: {train: {run: a, mem: 8G, grow: {mem: 12G}}}
    observed: {train: OUT_OF_MEMORY}
  - observed: {train: OUT_OF_MEMORY}
plan: {}
states: {train: failed}
reasons: {train: "out of memory; mem cannot grow past 12G, the cap of `grow`"}
