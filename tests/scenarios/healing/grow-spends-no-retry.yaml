# `retries.oom` is for what comes after the cap.
history:
  - manifests: {train: {run: a, mem: 8G, grow: {mem: 12G}, retries: {oom: 1}}}
    observed: {train: OUT_OF_MEMORY}
  - observed: {train: OUT_OF_MEMORY}
plan: {train: resubmit}
reasons: {train: retry 1 of 1}
next: {train: {options: {mem: 12G}}}
