history:
  - manifests:
      gpu: {run: a, retries: &r {failed: 1}, gpus: "h100:1"}
      feature: {run: a, retries: *r, constraint: "ib|omnipath"}
      alone: {run: a, retries: *r, partition: small}
      pinned: {run: a, retries: *r, nodelist: n1}
      picky: {run: a, retries: *r, exclude: "n[2-3]"}
      choosy: {run: a, retries: *r, exclude: n2}
      wide: {run: a, retries: *r, nodes: 2}
    observed:
      gpu: &n3 {squeue: {state: FAILED, nodes: n3}}
      feature: *n3
      alone: FAILED
      pinned: FAILED
      picky: FAILED
      choosy: FAILED
      wide: {squeue: {state: FAILED, nodes: "n[1-2]"}}
plan: {gpu: resubmit, feature: resubmit, alone: resubmit, pinned: resubmit, picky: resubmit, choosy: resubmit, wide: resubmit}
next: {gpu: &none {avoids: ""}, feature: *none, alone: *none, pinned: *none, picky: *none, wide: *none, choosy: {avoids: n1}}
