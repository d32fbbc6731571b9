# A purge leaves the folder, and takes its files. The result must not be made again from nothing.
history:
  - manifests: {a: {run: a, inputs: {reads: /raw/run1}}}
    inputs: {/raw/run1: 3-files abc}
    observed: {a: COMPLETED}
inputs: {/raw/run1: 0-files e3b}
plan: {}
outdated: []
