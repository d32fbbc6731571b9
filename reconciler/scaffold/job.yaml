# Keys have sbatch's names, such as gpus_per_node, mem and time. `reconciler schema` lists them all.
run: echo "Hello from $(hostname), attempt $RECONCILER_ATTEMPT"
cpus_per_task: 1
