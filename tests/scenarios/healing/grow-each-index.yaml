history:
  - manifests: {sweep: {run: a, array: 0-2, mem: 8G, time: 1h, grow: {mem: 64G, time: 4h}}}
    observed: {"sweep[0]": OUT_OF_MEMORY, "sweep[1]": TIMEOUT, "sweep[2]": PREEMPTED}
plan: {"sweep[0]": resubmit, "sweep[1]": resubmit, "sweep[2]": resubmit}
next:
  sweep[0]: {options: {mem: 16G, time: "01:00:00"}}
  sweep[1]: {options: {mem: 8G, time: "02:00:00"}}
  sweep[2]: {options: {mem: 8G, time: "01:00:00"}}
