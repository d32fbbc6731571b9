# Growth lasts until the work, or that very resource, is edited. A cap runs nothing by itself.
history:
  - manifests: {work: &job {run: a, mem: 8G, grow: {mem: 64G}}, mem: *job, other: *job, cap: *job}
    observed: {work: OUT_OF_MEMORY, mem: OUT_OF_MEMORY, other: OUT_OF_MEMORY, cap: OUT_OF_MEMORY}
  - observed: {work: RUNNING, mem: OUT_OF_MEMORY, other: PENDING, cap: PENDING}
manifests:
  work: {run: b, mem: 8G, grow: {mem: 64G}}
  mem: {run: a, mem: 10G, grow: {mem: 64G}}
  other: {run: a, mem: 8G, ntasks: 2, grow: {mem: 64G}}
  cap: {run: a, mem: 8G}
plan: {work: replace, mem: submit, other: replace}
next: {work: {options: {mem: 8G}}, mem: {options: {mem: 10G}}, other: {options: {mem: 16G, ntasks: "2"}}}
