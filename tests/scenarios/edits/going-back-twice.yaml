# Only the version that the manifest last went back to stands, so that is what the frozen job's dependent builds on.
history:
  - {manifests: {up: {run: a}}, observed: {up: COMPLETED}}
  - {manifests: {up: {run: b}, down: {run: d, needs: [up]}}, observed: {up: COMPLETED, down: COMPLETED}}
  - {manifests: {up: {run: c}}, observed: {up: COMPLETED}}
  - manifests: {up: {run: a}}
  - manifests: {up: {run: b}}
manifests: {up: {run: x, frozen: true}, down: {run: d, needs: [up]}}
plan: {}
