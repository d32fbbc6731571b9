history:
  - {manifests: {fit: {run: a, packages: r.txt}}, files: {r.txt: a==1}, observed: {fit: PREEMPTED}}
files: {r.txt: a==2}
plan: {fit: resubmit}
next: {fit: {same: [version, files], same_environment: true}}
