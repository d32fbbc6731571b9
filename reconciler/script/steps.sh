#!/bin/bash -p
# steps.sh BELLS RETRY SRUN_ARGUMENT...
# Runs the srun that starts a job's tasks, and hands them the signals that the wrapper sends here.
# BELLS is how many components read them from srun's input (see bell.sh). RETRY is non-empty if srun pulls an image.
source environment.sh
source events.sh
source pulls.sh

bells=() arguments=() srun='' struck=''

# Gives each component a pipe of its own as its input.
open_bells() {
    local count=$1 reader writer word
    for word in : "${@:2}"; do
        arguments+=("$word")
        [[ $word == : && $count != 0 ]] || continue
        open_pipe reader writer
        bells+=("$writer") arguments+=("--input=/dev/fd/$reader")
    done
    arguments=("${arguments[@]:1}")
    ((count == 0)) || variables+=(RECONCILER_BELL=1)
}

ring() {
    local bell
    struck=1
    [[ $1 != TERM ]] || forget_credentials
    for bell in "${bells[@]}"; do echo "$1 self" >&"$bell"; done
    [[ ${bells[*]} || $1 != USR[12] ]] || kill -s "$1" "$srun"
}

# On TERM, srun kills its tasks at once, with no time to save. As an orphan in a group of its own, it gets none from
# proctrack/linuxproc or proctrack/pgid. It still ends with its step, which Slurm ends with the job.
srun_apart() {
    set -m
    {
        set +m
        trap : "${SIGNALS[@]}"
        (echo "$BASHPID" && become srun "${arguments[@]}" >&"$output" {output}>&-)
        echo $?
    } <&"$input" {input}<&- &
}

run_srun() {
    local input output replies status=1
    exec {input}<&0 {output}>&1
    exec {replies}< <(srun_apart) {input}<&- {output}>&-
    read -r -u "$replies" srun && read -r -u "$replies" status
    exec {replies}<&-
    return "${status:-1}"
}

# Succeeds once there is no call for another try: above all if any task has begun, as work must not start twice.
try_srun() {
    local began=$RECONCILER_REPORT.began.$((++tries))
    [[ ! $struck ]] || return 0
    variables+=("RECONCILER_BEGAN=$began")
    run_srun
    code=$?
    [[ $code == 0 || $struck || -e $began ]]
}

forget_credentials() { rm -rf "$RECONCILER_REPORT.enroot"; }

main() {
    local name code=1 tries=0
    # shellcheck disable=SC2064 # The name is meant to be expanded now.
    for name in "${SIGNALS[@]}"; do trap "ring $name" "$name"; done
    trap - CONT TSTP WINCH
    open_bells "$1" "${@:3}"
    [[ $2 ]] || { run_srun; return; }
    with_retries try_srun
    forget_credentials
    return "$code"
}

isolate_shell
main "$@"
