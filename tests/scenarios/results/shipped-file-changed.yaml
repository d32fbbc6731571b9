# The reason names the file, for the job and for the jobs that need it.
history:
  - manifests:
      a: {run: a, files: ["*.py"], track_files: true}
      b: {run: b, needs: [a]}
      c: {run: c, files: [x.py, y.py]}
    files: {x.py: one, y.py: one, old.py: one}
    observed: {a: COMPLETED, b: COMPLETED, c: FAILED}
files: {x.py: two, y.py: one, z.py: one}
plan: {a: submit, b: submit, c: submit}
reasons:
  a: "work changed: x.py, z.py (new), old.py (gone)"
  b: since x.py, z.py (new), old.py (gone) changed
  c: "its files changed since it failed: x.py"
