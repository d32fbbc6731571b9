# Adding the key reruns nothing, and the next delivery does, with a reason that names the file all the way down.
history:
  - manifests: {a: {run: a}, b: &b {run: b, needs: [a]}, c: &c {run: c, needs: [b]}}
    observed: {a: COMPLETED, b: COMPLETED, c: COMPLETED}
  - {manifests: {a: {run: a, inputs: {r: /data/r}}, b: *b, c: *c}, inputs: {/data/r: 5 100}}
inputs: {/data/r: 5 200}
plan: {a: submit, b: submit, c: submit}
reasons: {a: /data/r, c: 'b, since /data/r changed'}
next: {a: {number: 2}}
