# Indices that were removed are cancelled, and new ones run alone.
history:
  - manifests: {train: {run: a, array: 0-1}}
    observed: {'train[0]': RUNNING, 'train[1]': RUNNING}
manifests: {train: {run: a, array: 1-2}}
plan: {'train[0]': cancel, 'train[2]': submit}
