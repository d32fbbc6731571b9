"""The files that `reconciler init` starts a project with. It returns their text, and writes nothing."""
