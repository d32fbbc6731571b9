# Each point of a running pack stands as its own record says.
history:
  - manifests: {s: {run: $MATRIX_N, matrix: {n: [1, 2, 3]}, pack: 3, retries: {failed: 1}}}
    observed: {s.n=1: {squeue: RUNNING, record: [{verdict: failed, is_over: true}]}, s.n=2: {record: [{}]}}
plan: {s.n=1: resubmit}
states: {s.n=1: retrying, s.n=2: running, s.n=3: queued}
reasons: {s.n=3: its turn has not come}
