# yaml-language-server: $schema=schemas/project.schema.json
# The examples in jobs/. `eval "$(reconciler sandbox up)"` aims this project at a private Slurm on your machine.
version: 1
project: examples
clusters:
  main:
    transport: local
defaults:
  time: 10m
