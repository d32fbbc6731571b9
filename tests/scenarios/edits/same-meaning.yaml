# Another spelling of the same resources is no edit.
history:
  - manifests: {train: {run: a, time: 2h, mem: 1024M}}
    observed: {train: PENDING}
manifests: {train: {run: a, mem: 1GiB, time: '02:00:00'}}
plan: {}
