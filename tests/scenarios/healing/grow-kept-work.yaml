history:
  - manifests: {train: {run: a, mem: 8G, on_change: keep, grow: {mem: 64G}}}
    observed: {train: OUT_OF_MEMORY}
manifests: {train: {run: b, mem: 8G, on_change: keep, grow: {mem: 64G}}}
plan: {train: resubmit}
next: {train: {options: {mem: 16G}, same: [version, files]}}
