"""GitOps for Slurm."""
