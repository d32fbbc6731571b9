# Points may fill one folder together, but one file holds the work of only one.
history:
  - manifests:
      file: {run: $MATRIX_S, matrix: {s: [A, B]}, outputs: {x: /data/file}}
      folder: {run: $MATRIX_S, matrix: {s: [A, B]}, outputs: {x: /data/folder}}
    observed:
      file.s=A: COMPLETED
      file.s=B: COMPLETED
      folder.s=A: {squeue: COMPLETED, record: [{verdict: succeeded, left: [[x, 1]]}]}
      folder.s=B: {squeue: COMPLETED, record: [{verdict: succeeded, left: [[x, 2]]}]}
plan: {}
outdated: [file.s=A, file.s=B]
