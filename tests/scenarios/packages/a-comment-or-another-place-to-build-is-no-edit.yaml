history:
  - manifests: {fit: {run: a, packages: r.txt, track_files: true}}
    files: {r.txt: a==1}
    observed: {fit: COMPLETED}
manifests: {fit: {run: a, packages: {file: r.txt, build: job, time: 3h}, track_files: true}}
files: {r.txt: "# Why\r\na==1\r\n"}
plan: {}
outdated: []
