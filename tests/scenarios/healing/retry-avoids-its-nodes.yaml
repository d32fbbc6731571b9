history:
  - manifests: {train: {run: a, retries: {failed: 5}}}
    observed: {train: {squeue: {state: FAILED, nodes: n1}}}
  - observed: {train: {squeue: {state: FAILED, nodes: n2}}}
later: 100
plan: {train: resubmit}
next: {train: {avoids: "n1,n2", options: {}}}
