# shellcheck shell=bash
# Claims an attempt, runs the work as sbatch would have, and records how that ended. The first argument of wrapper.sh
# and of pack.sh, which include this, is a file in the attempt's folder.
# shellcheck disable=SC2034,SC2317,SC2329 # Its parts share variables, and traps and events call functions.
source supervise.sh
source clock.sh
source lookout.sh
source reactions.sh
source recipes.sh
source claims.sh
source folders.sh
source given.sh
source results.sh
source leavings.sh
source streams.sh
source own_id.sh
source verdict.sh
source node_check.sh

folder=${1%/*} restart=${SLURM_RESTART_COUNT:-0}
in_pack='' in_lane_step='' farewell='' at_time_limit=timeout earlier_starts=$restart
attempts=${folder%/*} me=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID} started=''
ref=$me${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}

choose_slot() {
    slot=$1 record=$folder/record.$1 work_file=$folder/work.$1.sh task_report=$folder/report.$1.$restart
}

give_up() {
    say "$1"
    [[ $started && $BASHPID == "$own_pid" ]] || exit 1
    conclude_if_interrupted
    note end verdict=failed code=1
    exit 1
}

gather_variables() {
    local entry
    variables=("PWD=$workdir" "SLURM_SUBMIT_DIR=$workdir" "RECONCILER_HEAD_NODE=${SLURMD_NODENAME-$HOSTNAME}")
    variables+=("${exports[@]}" "${identity[@]}")
    for entry in "${inputs[@]}"; do variables+=("${entry%%=*}=$(realpath -m -- "${entry#*=}")"); done
    ! has_tasks || variables+=("RECONCILER_REPORT=$task_report")
    [[ ${meanings[*]} != *=ok* ]] || variables+=("RECONCILER_EXIT_CODES=${meanings[*]}")
    [[ ! $in_pack ]] || tell_restarts
    [[ $secrets ]] || return 0
    await_file "$secrets"
    mapfile -d '' -O "${#variables[@]}" variables <"$secrets"
}

write_work() {
    scratch+=("$work_file")
    if [[ ${meanings[*]} == *=ok* ]]; then # See `accept_code`.
        prepare+=$'\n'": >${task_report@Q}.launched" scratch+=("$task_report.launched")
    fi
    printf '%s\n' "#!$BASH" 'set -eo pipefail' "$prepare" "$launch" >"$work_file" || return
    # A script may start itself again, if it can learn its own name.
    case $prepare$launch in
        *\$0* | *\$\{0* | *BASH_SOURCE* | *BASH_ARGV0* | *eval* | *source* | *.[[:blank:]]*) run_tool chmod +x "$work_file" ;;
    esac
}

prepare_folders() {
    [[ ${starting_over-} ]] || { make_folders; return; }
    load_part "${starting_over[@]}"
    sheltered clear_work_folder && make_folders && sheltered carry_work_folder
}

prepare_work() {
    [[ ! $replays ]] || load_replay || give_up "the recipe of the earlier attempt $replays is gone."
    mark_unfinished || give_up "cannot write to ${unfinished%/*}."
    [[ $make_workdir || -d $workdir ]] || give_up "workdir $workdir is not a folder on ${SLURMD_NODENAME-this node}."
    open_logs || give_up "cannot open its logs."
    step_aside_if_early
    check_needs
    check_given
    prepare_folders || give_up "cannot prepare the work folder $workdir."
    open_input
    gather_variables || give_up "cannot read its secrets."
    write_lists || give_up "cannot write to $folder."
    guard_siblings || give_up "cannot write to $folder."
    [[ $direct ]] || write_work || give_up "cannot write to $folder."
    [[ ! $node_check ]] || check_nodes
    mark_log
}

become_work() {
    cd "$workdir" || exit
    unset OLDPWD
    [[ ! $farewell ]] || exec {farewell}>&-
    leave_tool_shell
    [[ $direct ]] || become "$BASH" "$work_file"
    eval "become ${launch#exec }"
}

# load_part PROGRAM ARGUMENT...: shell that only some jobs need. The program has its own parts in it.
load_part() {
    await_file "$1"
    # shellcheck disable=SC1090 # It is checked by itself.
    source "$@"
}

run_work() {
    [[ ! ${saves-} ]] || { load_part "${saves[@]}" && begin_saves; }
    [[ ! ${watchdog-} ]] || { load_part "${watchdog[@]}" && prepare_watchdog; }
    [[ ! $in_pack ]] || catch_up
    start_work become_work || give_up "cannot start the work."
    [[ $in_pack ]] || start_clock
    [[ ! ${watchdog-} ]] || start_watchdog
    [[ ! $signal || $kind == steps || $in_lane_step ]] || start_lookout
    supervise
    if [[ $signal && ! $warned ]] && ((code > 128)); then await_late_signal 1; fi
    [[ ! $stalled && ! ($in_pack && $ending) ]] || sheltered kill_all
}

clean_up() {
    end_work
    stop_clock
    unmark_if_last
    sweep
    ! has_tasks || rm -rf "$task_report"{,.*}
    close_logs
    [[ ! $in_pack ]] || leave_lane
}

# Exits.
run_attempt() {
    claim_attempt
    [[ ! $in_pack ]] || begin_point
    trap clean_up EXIT
    take_over
    prepare_work
    [[ ! ${heard[TERM]-} ]] || hear_early_term
    [[ ! $in_pack ]] || stop_if_cancelled
    run_work
    if [[ $ending && $slurm_state ]]; then [[ ! ${saves-} ]] || end_saves; else judge; fi
    conclude
}
