# A reason that can never clear is flagged.
history:
  - manifests: {train: {run: a}}
    observed: {train: {squeue: {state: PENDING, reason: PartitionTimeLimit}}}
plan: {}
states: {train: queued}
reasons: {train: can never start}
