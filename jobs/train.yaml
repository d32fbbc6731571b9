description: Stands in for a training that saves a checkpoint after every step, on nodes that can be taken away.
run: |
  step=$(cat checkpoint 2>/dev/null || echo 0)
  echo "attempt $RECONCILER_ATTEMPT starts after step $step"
  while ((step < 12)); do
    sleep 1
    echo $((++step)) > checkpoint.new && mv checkpoint.new checkpoint
  done
  echo "trained for $step steps" | tee "$RECONCILER_OUTPUT_MODEL"
outputs: {model: model.txt}
partition: spot
gpus: h100:1
time: 2h
