version: 1
project: formats
clusters:
  main: {transport: local}
