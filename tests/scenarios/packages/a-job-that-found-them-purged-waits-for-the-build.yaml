history:
  - manifests: {fit: {run: a, packages: r.txt}, after: {run: b, needs: [fit]}}
    files: {r.txt: a==1}
    observed: {fit: {squeue: FAILED, record: [{verdict: transient}]}, after: PENDING}
builds: building
plan: {}
states: {fit: waiting}
reasons: {fit: its packages are being built}
