# shellcheck shell=bash
# source wrapper.sh RECIPES
# Runs every job that is no pack.
source attempt.sh

recipes=$1

isolate_shell
open_events
hear_signals
choose_slot "${SLURM_ARRAY_TASK_ID:-0}"
load_recipe "$recipes" "$slot" || give_up "$recipes has no recipe for index $slot."
run_attempt
