# shellcheck shell=bash disable=SC2034 # `report_file` is for report.sh.
# Looks after one task, on the host or in a container. URG is the wrapper's word to deliver the checkpoint signal.
source delivery.sh
source bell.sh
source meter.sh

kind='' signal='' terminated=''

pass_on() {
    if [[ $kind == run && $2 == self ]]; then signal_run "$1"; else forward "$@"; fi
}

# TERM comes twice at a job's end, from Slurm and by the bell.
on_term() {
    [[ ! $terminated ]] || return 0
    terminated=1
    if [[ $signal ]]; then
        interrupt
        if [[ $signal == TERM ]]; then warn "$1"; else warn self; fi
    fi
    terminate "$1"
}

take_signal() {
    case $1 in
        TERM) on_term "$2" ;;
        "$signal") warn "$2" ;;
        URG) if [[ $signal ]]; then warn self; else pass_on "$@"; fi ;;
        *) pass_on "$@" ;;
    esac
}

# run_task KIND SIGNAL COMMAND...
run_task() {
    kind=$1 signal=$2 report_file=${RECONCILER_REPORT-}
    # A point of a matrix is in no array, but srun brings these back from the controller.
    [[ ${SLURM_ARRAY_TASK_ID-} ]] || variables+=(SLURM_ARRAY_TASK_{COUNT,MIN,MAX,STEP})
    start_work become "${@:3}" || exit
    start_meter
    supervise
    if [[ $signal && ! $warned ]]; then await_late_signal 0.2; fi
    end_work
    stop_listening
    report_usage "$report_file"
    exit_task
}

# A task that fails has srun end the others, which may still be saving. So one that was interrupted exits 0, but
# only if the wrapper will know better.
exit_task() {
    if [[ $interrupted ]]; then
        report interrupted
        exit
    fi
    if [[ " ${RECONCILER_EXIT_CODES-} " == *" $code=ok "* ]]; then
        say "a task exited $code, which exit_codes calls ok"
        code=0
    fi
    ((code == 0)) || report failed "$code"
    exit "$code"
}
