# On paper it is 13:46.
manifests: {a: {run: x, schedule: "0 * * * *"}}
order: retry-force
plan: {a: submit}
reasons: {a: "T13:46"}
