history:
  - manifests: {train: {run: a, node_check: typo}}
    observed: {train: {squeue: {state: FAILED, exit_code: 193, nodes: n1}}}
  - observed: {train: {squeue: {state: FAILED, exit_code: 193, nodes: n2}}}
later: 100
plan: {train: resubmit}
bad_nodes: []
