# Any file may be one that a manifest ships or names, and a deleted file matches no pattern, so the hook always runs.
- id: reconciler-validate
  name: reconciler validate
  description: Report every fault in reconciler.yaml and the manifests.
  language: python
  entry: reconciler
  args: [validate]
  pass_filenames: false
  always_run: true
