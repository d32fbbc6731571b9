version: 1
project: @PROJECT@

clusters:
@CLUSTER@
    # login_setup: module load slurm

# What every job gets, unless it says otherwise.
defaults:
  time: 10m
  # partition: gpu
  # account: lab7

# A change that would run more finished jobs again than this needs --allow-mass-rerun.
limits:
  max_rerun: 50

# Let only clean checkouts of this branch apply. Others can use `--project NAME`.
# branch: @BRANCH@
