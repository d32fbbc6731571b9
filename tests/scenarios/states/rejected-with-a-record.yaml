# Slurm keeps a failed record of a job that asked for more than any node has. It was refused all the same.
history:
  - manifests: {train: {run: a, cpus_per_task: 999}}
    receipt: refused
    observed: {train: {squeue: {state: FAILED, reason: BadConstraints, nodes: ''}}}
plan: {train: submit}
states: {train: rejected}
