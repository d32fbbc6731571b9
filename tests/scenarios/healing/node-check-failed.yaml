# Queued jobs are told too, unless they need the node.
history:
  - manifests: {train: {run: a, nodes: 2, node_check: a}, other: {run: b}, all: {run: c, nodes: 3}}
    observed:
      train: {squeue: FAILED, record: [{verdict: bad_node, nodes: "n[1-2]", bad_nodes: n2}]}
      other: PENDING
      all: PENDING
plan: {train: resubmit, other: update}
reasons: {train: failed its node check on n2; retry 1 of 5, other: the nodes to avoid changed}
next: {train: {avoids: n2}}
bad_nodes: [n2]
