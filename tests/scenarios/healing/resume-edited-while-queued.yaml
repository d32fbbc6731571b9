# The attempt that was to copy the folder never started, so the next one does.
history:
  - manifests: {a: {run: a}}
    observed: {a: FAILED}
  - manifests: {a: {run: mended}}
    order: retry-latest resume
    observed: {a: PENDING}
manifests: {a: {run: mended again}}
plan: {a: replace}
next: {a: {resumes: [1]}}
