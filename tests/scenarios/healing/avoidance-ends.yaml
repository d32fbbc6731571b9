history:
  - manifests: {train: {run: a, node_check: a, retries: {bad_node: 0}}, other: {run: b}}
    observed: {train: {squeue: {state: FAILED, exit_code: 193}}, other: PENDING}
  - observed: {other: PENDING}
later: 7200
plan: {other: update}
