# Its retries are not spent, but its record says that restarts lead nowhere.
history:
  - manifests: {a: {run: a, checkpoint: {path: model}}}
    observed: {a: {squeue: TIMEOUT, record: [{verdict: timeout, futile: true}]}}
plan: {}
states: {a: failed}
reasons: {a: saved nothing}
