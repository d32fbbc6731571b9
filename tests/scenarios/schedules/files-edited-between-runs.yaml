# The run that is queued ahead may be weeks away, and must not start on the code of its submission.
history:
  - manifests: &manifests
      a: {run: x, schedule: "0 * * * *", files: [x.py]}
      b: {run: x, needs: [a]}
    files: {x.py: one}
    observed: {a: PENDING, b: PENDING}
manifests: *manifests
files: {x.py: two}
plan: {a: replace, b: update}
reasons: {a: "its files changed before its run was due"}
