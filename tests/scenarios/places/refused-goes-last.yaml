# A job that Slurm refuses does not keep taking the one place.
config: {limits: {max_active: 1}}
history:
  - {manifests: {a: {run: a}, z: {run: z}}, receipt: refused}
plan: {z: submit}
reasons: {a: refused it before}
