# A new point runs alone, and then the jobs that need the whole.
history:
  - manifests: {align: {run: a, matrix: {s: [A]}}, call: {run: b, matrix: {s: [A]}, needs: [{job: align, each: true}]}, merge: {run: c, needs: [call]}}
    observed: {align.s=A: COMPLETED, call.s=A: COMPLETED, merge: COMPLETED}
manifests: {align: {run: a, matrix: {s: [A, B]}}, call: {run: b, matrix: {s: [A, B]}, needs: [{job: align, each: true}]}, merge: {run: c, needs: [call]}}
plan: {align.s=B: submit, call.s=B: submit, merge: submit}
