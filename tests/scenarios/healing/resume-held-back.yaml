# An order that had to wait for max_active still carries the folder over.
config: {limits: {max_active: 1}}
history:
  - manifests: {a: {run: a}, b: {run: b}}
    observed: {a: FAILED}
  - observed: {b: RUNNING}
  - manifests: {a: {run: mended}, b: {run: b}}
    order: retry-latest resume
    observed: {b: COMPLETED}
plan: {a: submit}
reasons: {a: with the work folder of attempt 1}
next: {a: {resumes: [1]}}
