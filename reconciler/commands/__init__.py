"""One module or folder for each use case, shared by the command line and the Python API. Nothing here prints."""
