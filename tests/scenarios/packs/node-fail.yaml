# Only the point that ran spends a retry. Here it has none.
history:
  - manifests: {s: {run: $MATRIX_N, matrix: {n: [1, 2, 3]}, pack: 3, retries: {node_fail: 0}}}
    observed: {s.n=1: {squeue: NODE_FAIL, record: [{verdict: succeeded, is_over: true}]}, s.n=2: {record: [{}]}}
plan: {s.n=3: resubmit}
states: {s.n=1: succeeded, s.n=2: failed}
reasons: {s.n=3: its pack ended before it did}
