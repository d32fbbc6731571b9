# A version that ran on the old data is not gone back to.
history:
  - {manifests: &one {a: {run: one, inputs: {r: /data/r}}}, inputs: {/data/r: 5 100}, observed: {a: COMPLETED}}
  - {manifests: {a: {run: two, inputs: {r: /data/r}}}, inputs: {/data/r: 6 200}, observed: {a: COMPLETED}}
manifests: *one
plan: {a: submit}
