history:
  - manifests: {sweep: {run: a, array: 0-3}, healthy: {run: b}}
    observed:
      sweep[0]: FAILED
      sweep[1]: FAILED
      sweep[2]: FAILED
      sweep[3]: {squeue: {state: FAILED, nodes: n2}}
      healthy: {squeue: {state: COMPLETED, nodes: n3}}
plan: {}
bad_nodes: []
