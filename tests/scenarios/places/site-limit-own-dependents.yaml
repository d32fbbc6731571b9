# A retry that the site turned away gets the place of a job that waits for it.
history:
  - manifests: {a: {run: a, retries: {failed: 1}}, b: {run: b, needs: [a]}}
    observed: {a: FAILED, b: &stalled {squeue: {state: PENDING, dependency: 'afterok:101(failed)'}}}
  - {receipt: limit, observed: {b: *stalled}}
plan: {a: resubmit, b: cancel}
