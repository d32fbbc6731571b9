# One point makes the whole pack OUT_OF_MEMORY to Slurm, and the others have succeeded all the same.
history:
  - manifests: {s: {run: $MATRIX_N, matrix: {n: [1, 2, 3]}, pack: 3}}
    observed:
      s.n=1: {squeue: OUT_OF_MEMORY, record: [{verdict: succeeded, is_over: true}]}
      s.n=2: {record: [{verdict: oom, is_over: true}]}
      s.n=3: {record: [{verdict: succeeded, is_over: true}]}
plan: {}
states: {s.n=1: succeeded, s.n=2: failed, s.n=3: succeeded}
