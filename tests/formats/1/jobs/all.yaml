name: align
matrix: {from: samples.tsv}
files: [samples.tsv]
run: echo "$MATRIX_SAMPLE" > "$RECONCILER_OUTPUT_BAM"
outputs: {bam: out.bam}
---
name: call
array: 0-1
needs: [align]
run: cat "$RECONCILER_INPUT_ALIGN_BAM"
time: 10m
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
