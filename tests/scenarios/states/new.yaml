# A job with no attempt is submitted.
manifests: {train: {run: a}}
plan: {train: submit}
states: {train: new}
