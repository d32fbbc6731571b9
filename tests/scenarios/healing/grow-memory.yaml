# Only what ran out grows, with no budget for it and no back-off.
history:
  - manifests: {train: {run: a, mem: 8G, time: 4h, grow: {mem: 64G, time: 48h}}}
    observed: {train: OUT_OF_MEMORY}
  - observed: {train: {squeue: FAILED, record: [{verdict: oom}]}}
plan: {train: resubmit}
reasons: {train: out of memory; mem grows to 32G}
next: {train: {options: {mem: 32G, time: "04:00:00"}, avoids: ""}}
