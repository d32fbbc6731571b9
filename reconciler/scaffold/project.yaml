version: 1
project: @PROJECT@

clusters:
  main:
    @CONNECTION@
    @OWNER@ # Whose jobs these are. Colleagues may look, and apply with `--project NAME`.
    # <controller>
    controller: {} # What its own small job needs, such as {partition: service}.
    # </controller>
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
# <no controller>
# branch: @BRANCH@
# </no controller>
# <controller>
branch: @BRANCH@

# So that a pull request can be planned with no login.
ledger: git
# </controller>
