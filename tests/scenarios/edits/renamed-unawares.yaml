# A new name without renamed_from is a new job, and the plan says how to keep the old one.
history:
  - manifests: {old: {run: a}}
    observed: {old: RUNNING}
manifests: {train: {run: a}}
plan: {old: cancel, train: submit}
warning: "renamed_from: old"
