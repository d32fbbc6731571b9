# A missing secret holds back that job alone.
manifests: {train: {run: a, secrets: [TOKEN]}, other: {run: b}}
plan: {other: submit}
states: {train: waiting}
