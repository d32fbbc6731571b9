# A job waits for its input.
manifests: {a: {run: a, inputs: {r: /data/r}}}
plan: {}
states: {a: waiting}
reasons: {a: /data/r}
