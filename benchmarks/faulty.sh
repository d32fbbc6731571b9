#!/bin/bash
# faulty.sh FOLDER STEPS FAULT...: takes steps of a second, saves after each, and meets each fault once.
# With no steps to take, it only checks its node.
cd "$1" || exit
steps=$2 faults=" ${*:3} "
: >began

# due FAULT STEP
due() { [[ $faults == *" $1 "* ]] && ((step == $2)) && mkdir "met.$1" 2>/dev/null; }

# The first node that the job is given is the bad one, and stays so.
if [[ $faults == *' node '* ]]; then
    [[ -e bad-node ]] || echo "$SLURMD_NODENAME" >bad-node
    [[ $(<bad-node) != "$SLURMD_NODENAME" ]] || { echo "no GPU answers" >&2 && exit 1; }
fi
((steps > 0)) || exit 0

trap exit USR1
saved=${RECONCILER_STATE:-.}/step
for ((step = $(cat "$saved" 2>/dev/null || echo 0); step < steps; step++)); do
    due preemption 10 && echo "$SLURM_JOB_ID" >preempt
    due hang 25 && sleep infinity
    due exit 35 && exit 75
    if [[ $faults == *' memory '* ]] && ((step == 45)); then
        python3 -S -c 'import time; held = b"x" * (200 << 20); time.sleep(3)' || exit
        ((step += 2))
    else
        sleep 1
    fi
    echo $((step + 1)) >"$saved.new" && mv "$saved.new" "$saved"
    echo "step $step"
done
: >finished
