# A pipeline with a job for each row of a table. Add a row, and only that sample and the summary run.
name: reads
matrix: {from: {file: jobs/pipeline/samples.tsv, key: [sample]}}
run: fold -w 1 <<< "$MATRIX_READS" > "$RECONCILER_OUTPUT_BASES"
outputs: {bases: bases.txt}
time: 5m
---
name: gc-count
matrix: {from: {job: reads}}
needs: [{job: reads, each: true}]
run: |
  count=$(tr -cd GC < "$RECONCILER_INPUT_READS_BASES" | wc -c)
  echo "$MATRIX_SAMPLE $count" > "$RECONCILER_OUTPUT_COUNT"
outputs: {count: count.txt}
time: 5m
---
name: gc-summary
needs: [gc-count]
run: |
  mapfile -t counts < "$RECONCILER_LIST_GC_COUNT_COUNT"
  sort "${counts[@]}" | tee "$RECONCILER_OUTPUT_TABLE"
outputs: {table: summary.txt}
time: 5m
