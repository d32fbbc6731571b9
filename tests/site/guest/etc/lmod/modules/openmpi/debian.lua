whatis("Debian's Open MPI, started by srun")
setenv("SLURM_MPI_TYPE", "pmix")
-- The nodes are joined by plain TCP, and looking for anything faster takes seconds.
setenv("OMPI_MCA_pml", "ob1")
setenv("OMPI_MCA_btl", "self,tcp")
