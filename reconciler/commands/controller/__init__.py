"""controller: passes that Slurm itself runs, for sites where nothing can log in unattended."""
