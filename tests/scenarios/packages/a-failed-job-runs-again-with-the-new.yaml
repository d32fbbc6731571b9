history:
  - {manifests: {fit: {run: a, packages: r.txt}}, files: {r.txt: a==1}, observed: {fit: FAILED}}
files: {r.txt: a==2}
plan: {fit: submit}
next: {fit: {same: [version], same_environment: false}}
