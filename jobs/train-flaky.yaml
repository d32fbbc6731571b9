description: Stands in for a training whose rank hangs once, halfway through.
run: |
  for ((step = $(cat checkpoint 2>/dev/null || echo 1); step <= 4; step++)); do
    echo "$step" > checkpoint
    echo "step $step"
    if ((step == 3)) && mkdir has-hung 2>/dev/null; then sleep infinity; fi
  done
watchdog: {silence: 5s, first: 1m}
