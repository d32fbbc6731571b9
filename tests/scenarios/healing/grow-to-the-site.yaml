history:
  - manifests:
      long: {run: a, time: 20h, grow: {time: 7d}}
      longest: {run: a, time: 24h, grow: {time: 7d}}
      big: {run: a, mem: 16G, partition: small, grow: {mem: 1T}}
      wide: {run: a, mem_per_cpu: 20G, cpus_per_task: 4, grow: {mem: 1T}}
      saves: {run: a, time: 1h, checkpoint: true, grow: {time: 7d}}
    observed: {long: TIMEOUT, longest: TIMEOUT, big: OUT_OF_MEMORY, wide: OUT_OF_MEMORY, saves: TIMEOUT}
plan: {long: resubmit, big: resubmit, wide: resubmit, saves: resubmit}
reasons:
  long: time grows to 1-00:00:00
  longest: the cap of partition batch
  big: mem grows to 20G
  wide: mem-per-cpu grows to 25G
  saves: retry 1 of 20
