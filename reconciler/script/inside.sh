#!/bin/bash -p
# inside.sh SCRATCH KIND SIGNAL COMMAND...
# The first process in a container. SCRATCH is the folder that container.sh made for this task, or empty under Pyxis.
# An image's bash can be as old as 4.2.
# shellcheck disable=SC2317,SC2329 # Helpers and events call functions.
source tasks.sh

# Runtimes differ in what they let in, and Apptainer evaluates what it is given, so variables come by a file.
take_variables() {
    local entry
    while IFS= read -rd '' entry; do
        variables+=("$entry")
        [[ $entry =~ ^(RECONCILER_(REPORT|EXIT_CODES)|SLURM_(PROCID|STEP_NUM_TASKS)|SLURMD_NODENAME)= ]] || continue
        printf -v "${entry%%=*}" %s "${entry#*=}"
    done <"$1" || exit
    rm -f "$1"
}

# container.sh rings by this pipe. Its end means that Slurm has killed the job, and missed us: a container's
# processes need not descend from the job's.
listen_to_host() {
    listen <"$1"
    post abandoned
}

on_abandoned() {
    end_work
    exit 137
}

# srun brings the host's PATH along. Enroot keeps the image's in /etc/environment.
restore_path() {
    local line
    [[ -r /etc/environment && ,${RECONCILER_EXPORTS-}, != *,PATH,* ]] || return 0
    while IFS= read -r line || [[ $line ]]; do
        [[ $line == PATH=* ]] && variables+=("${line//\"/}")
    done </etc/environment
}

start_under_pyxis() {
    [[ ! ${RECONCILER_BEGAN-} ]] || : >>"$RECONCILER_BEGAN" || exit
    listen_to_srun
    restore_path
    scratch=$(mktemp -d 2>/dev/null || mktemp -d -p /tmp) && variables+=("RECONCILER_SCRATCH=$scratch")
    trap 'rm -rf "$scratch"' EXIT
}

isolate_shell
open_events
hear_signals
if [[ $1 ]]; then
    take_variables "$1/variables"
    aside listen_to_host "$1/lifeline"
    listener=$!
else
    start_under_pyxis
fi
run_task "${@:2}"
