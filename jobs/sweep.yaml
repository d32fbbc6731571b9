# Every combination is a job of its own, such as sweep.depth=2,width=64. They reach Slurm as one array.
matrix:
  depth: [2, 4]
  width: [64, 128]
run: echo "$(( ${{ matrix.depth }} * ${{ matrix.width }} ** 2 )) parameters"
time: 5m
