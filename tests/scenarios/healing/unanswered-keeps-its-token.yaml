# A slow pass may yet send `other`. With a second token, its work could start, be ended, and start again.
history:
  - manifests: {train: {run: a, node_check: a}}
    observed: {train: RUNNING}
  - manifests: {train: {run: a, node_check: a}, other: {run: b}}
    receipt: unknown
    observed:
      train: {squeue: FAILED, record: [{verdict: bad_node, nodes: n2, bad_nodes: n2}]}
later: 600
plan: {train: resubmit, other: submit}
next: {train: {avoids: n2}, other: {same: [token, version, files]}}
bad_nodes: [n2]
