"""Works out how each attempt stands, from the replies of Slurm and the records of jobs. It asks for nothing itself."""
