# A pass died as it told a queued pack to avoid a node, which is no longer to be avoided. Slurm may have heard.
history:
  - manifests:
      train: {run: a, node_check: a, retries: {bad_node: 0}}
      s: {run: $MATRIX_N, matrix: {n: [1, 2]}, pack: 2}
    observed:
      train: {squeue: FAILED, record: [{verdict: bad_node, nodes: n2, bad_nodes: n2}]}
      s.n=1: PENDING
  - {killed: true, observed: {s.n=1: PENDING}}
later: 1000000
plan: {s.n=1: update, s.n=2: update}
reasons: {s.n=1: the nodes to avoid changed}
