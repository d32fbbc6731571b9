history:
  - manifests: {done: {run: a, mem: 8G}, failed: {run: a, mem: 8G}}
    observed: {done: COMPLETED, failed: OUT_OF_MEMORY}
manifests: {done: &job {run: a, mem: 8G, grow: {mem: 64G}}, failed: *job}
plan: {failed: resubmit}
