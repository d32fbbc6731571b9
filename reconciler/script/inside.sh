#!/bin/bash
# inside.sh SCRATCH SIGNAL COMMAND...
# The first process in a container. SCRATCH is the folder that container.sh made for this task, or empty under Pyxis.
# shellcheck disable=SC2317,SC2329 # Functions that only task.sh calls are in use all the same.

# Runtimes differ in what they let in, and Apptainer evaluates what it is given, so variables come by a file.
take_variables() {
    local entry
    while IFS= read -rd '' entry; do export "${entry?}"; done <"$1/variables" || exit
    rm -f "$1/variables"
}

# srun brings the host's PATH along. Enroot keeps the image's in /etc/environment.
restore_path() {
    local line
    [[ -r /etc/environment && ,${RECONCILER_EXPORTS-}, != *,PATH,* ]] || return 0
    while IFS= read -r line || [[ $line ]]; do
        [[ $line == PATH=* ]] && line=${line#PATH=} && export PATH=${line//\"/}
    done </etc/environment
}

# container.sh rings by a line on this pipe, which waits there while the container starts. The pipe's end means that
# Slurm has killed the job, and missed us: a container's processes need not descend from the job's.
listen() {
    local fd
    exec {fd}<"$lifeline" || exit
    trap 'exit 137' PIPE
    (
        trap '' TERM ${signal:+"$signal"}
        while read -r _; do kill -s URG $$; done
        (($$ == 1)) && kill -s PIPE $$
    ) <&"$fd" &>/dev/null &
    exec {fd}<&-
    # shellcheck disable=SC2064 # The id is meant to be expanded now.
    trap "kill -s KILL $! 2>/dev/null" EXIT
    disown
}

if [[ $1 ]]; then
    lifeline=$1/lifeline
    take_variables "$1"
else
    restore_path
    RECONCILER_SCRATCH=$(mktemp -d 2>/dev/null || mktemp -d -p /tmp) && export RECONCILER_SCRATCH
    trap 'rm -rf "$RECONCILER_SCRATCH"' EXIT
fi
shift

# shellcheck source=reconciler/script/task.sh
source task.sh
