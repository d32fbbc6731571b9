history:
  - manifests: {done: {run: a, packages: r.txt}, runs: {run: b, packages: r.txt}, waits: {run: c, packages: r.txt}}
    files: {r.txt: a==1}
    observed: {done: COMPLETED, runs: RUNNING, waits: PENDING}
files: {r.txt: a==2}
plan: {}
outdated: [done, runs, waits]
