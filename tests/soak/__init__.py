"""Many jobs on real Slurm, under random kills, racers and preemptions. Run it as `python -m tests.soak`."""
