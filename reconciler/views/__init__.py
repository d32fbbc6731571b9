"""What people and programs are shown. Every view is drawn from a versioned document, and prints nothing itself.

Any text that came from a manifest, a job or Slurm is escaped for the medium that it is shown in.
"""
