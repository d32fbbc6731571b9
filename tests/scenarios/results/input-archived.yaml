# An input that vanishes after the job has finished is no edit.
history:
  - {manifests: {a: {run: a, inputs: {r: /data/r}}}, inputs: {/data/r: 5 100}, observed: {a: COMPLETED}}
inputs: {}
plan: {}
outdated: []
