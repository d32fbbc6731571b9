# Of an array, only the lost indices run again.
history:
  - manifests: {train: {run: a, array: 0-2}}
    observed: {'train[0]': COMPLETED, 'train[1]': PREEMPTED, 'train[2]': RUNNING}
plan: {'train[1]': resubmit}
