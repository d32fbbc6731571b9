# On paper it is 13:46.
manifests: {a: {run: x, schedule: "0 * * * *"}, b: {run: x, needs: [a]}}
plan: {a: submit, b: submit}
reasons: {a: "T14:00", b: "T14:00"}
look_again: 800
