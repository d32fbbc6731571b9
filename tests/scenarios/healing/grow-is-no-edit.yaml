history:
  - manifests: {queued: &job {run: a, mem: 8G, grow: {mem: 64G}}, preempted: *job, done: *job}
    observed: {queued: OUT_OF_MEMORY, preempted: OUT_OF_MEMORY, done: OUT_OF_MEMORY}
  - observed: {queued: PENDING, preempted: PREEMPTED, done: COMPLETED}
plan: {preempted: resubmit}
next: {preempted: {options: {mem: 16G}}}
outdated: []
