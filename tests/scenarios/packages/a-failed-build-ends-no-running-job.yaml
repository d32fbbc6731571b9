history:
  - {manifests: {fit: {run: a, packages: r.txt}}, files: {r.txt: a==1}, observed: {fit: RUNNING}}
manifests: {fit: {run: b, packages: r.txt}, plain: {run: c}}
files: {r.txt: a==2}
builds: failed
plan: {plain: submit}
states: {fit: running}
