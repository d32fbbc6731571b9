# It failed on a node of another kind than the login node, and was told to build in a job.
history:
  - {manifests: {fit: {run: a, packages: r.txt}}, files: {r.txt: a==1}, observed: {fit: FAILED}}
manifests: {fit: {run: a, packages: {file: r.txt, build: job}}}
order: retry
plan: {fit: resubmit}
next: {fit: {same: [version, files], same_environment: false}}
