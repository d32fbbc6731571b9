# A blocked job never ends to Slurm, so one that may go ahead of its failure stops waiting for it.
history:
  - manifests: {a: {run: a}, b: {run: b, needs: [a]}, c: {run: c, needs: [{job: b, allow_failed: true}]}}
    observed:
      a: FAILED
      b: {squeue: {state: PENDING, reason: DependencyNeverSatisfied, dependency: 'afterok:101(failed)'}}
      c: {squeue: {state: PENDING, reason: Dependency, dependency: 'afterany:102(unfulfilled)'}}
plan: {c: update}
states: {b: blocked}
