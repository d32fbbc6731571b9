name: align
matrix: {from: {file: samples.csv, key: sample}}
inputs: {reference: /etc/debian_version}
run: echo "$MATRIX_SAMPLE ${{ matrix.lane }}" > "$RECONCILER_OUTPUT_BAM"
outputs: {bam: out.bam}
max_parallel: 1
---
name: call
matrix: {from: {job: align}}
needs: [{job: align, each: true, as: bam}]
run: mkdir calls && echo "$MATRIX_SAMPLE" > calls/one
outputs: {calls: calls}
---
name: packed
array: 0-3
pack: {points: 4, parallel: 2}
time: 2m
mem: 100M
run: echo "$SLURM_ARRAY_TASK_ID"
---
name: grown
mem: 100M
grow: {mem: 200M}
exit_codes: {42: oom}
node_check: "true"
watchdog: {silence: 10m}
run: '[ "$SLURM_MEM_PER_NODE" -gt 100 ] || exit 42'
---
name: packaged
packages: requirements.txt
run: python -V
---
name: recurring
schedule: 0 0 29 2 *
run: echo It was run by hand once, and the saved plan queues its next run.
---
name: flaky
run: exit 3
retries: {failed: 1}
---
name: unseen
run: echo It ended after the last pass, so only its record tells.
---
name: planned
needs: [call]
run: echo The saved plan submits it.
mem: 1G
