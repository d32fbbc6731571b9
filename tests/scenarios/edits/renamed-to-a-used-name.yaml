# A name that another job once had can be taken over.
history:
  - manifests: {t2: {run: b}, train: {run: a}}
    observed: {train: COMPLETED, t2: RUNNING}
manifests: {train: {run: b, renamed_from: t2}}
plan: {}
states: {train: running}
