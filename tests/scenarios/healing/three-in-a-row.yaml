history:
  - manifests: {sweep: {run: a, array: 0-4}}
    observed:
      sweep[0]: FAILED
      sweep[1]: FAILED
      sweep[2]: FAILED
      sweep[3]: {squeue: {state: COMPLETED, nodes: n2}}
      sweep[4]: PENDING
plan: {"sweep[4]": update}
bad_nodes: [n1]
