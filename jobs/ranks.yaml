# Four tasks on two nodes, each told where to meet, as torchrun or MPI would need.
nodes: 2
ntasks_per_node: 2
srun: true
run: echo "rank $SLURM_PROCID of $SLURM_NTASKS on $SLURMD_NODENAME meets at $RECONCILER_HEAD_NODE"
time: 5m
