history:
  - manifests: {fit: {run: a, packages: r.txt, track_files: true}, after: {run: b, needs: [fit]}}
    files: {r.txt: a==1}
    observed: {fit: COMPLETED, after: COMPLETED}
files: {r.txt: a==2}
plan: {fit: submit, after: submit}
reruns: [fit, after]
