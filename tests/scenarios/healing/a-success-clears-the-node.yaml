history:
  - manifests: {sweep: {run: a, array: 0-4}}
    observed:
      sweep[0]: FAILED
      sweep[1]: FAILED
      sweep[2]: FAILED
      sweep[3]: {squeue: {state: COMPLETED, nodes: n2}}
      sweep[4]: RUNNING
  - observed: {"sweep[4]": COMPLETED}
plan: {}
bad_nodes: []
