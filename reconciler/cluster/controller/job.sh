# shellcheck shell=bash disable=SC2154
# One job of the controller. Before this come chain.sh and its settings, and also: command, seconds and scrontab.
# The file `started` holds the id of the latest job, when it began and, once its pass has ended, the exit code.
LOG_BYTES=1000000 WEEK=604800
log=$folder/private/log own_id=$SLURM_JOB_ID has_successor=$scrontab

say() { TZ=UTC printf 'time=%(%FT%TZ)T level=%s event=%s job=%s message="%s"\n' -1 "$1" "$2" "$own_id" "$3"; }

is_removed() { [[ -e $folder/removed ]]; }

# The file system can be down, or missing on this node alone. After a week the files are taken to be deleted.
await_files() {
    until [[ -e $folder/job.sh ]]; do
        if ((SECONDS > 20)); then
            [[ $scrontab ]] || ((${SLURM_RESTART_COUNT:-0} * (every + SECONDS) > WEEK)) || requeue_itself
            ((SECONDS < 60)) || exit 1
        fi
        ls "$folder" "${folder%/*}" &>/dev/null # Makes NFS look again.
        sleep 1
    done
}

# Jobs get the environment of the login that installed the controller, and none of this job's or its forerunners'.
restore_login() {
    local exported entry saved=$folder/private/environment
    [[ -s $saved ]] || return
    mapfile -t exported < <(compgen -e)
    unset -v "${exported[@]}" 2>/dev/null
    while IFS= read -r -d '' entry; do
        [[ $entry =~ ^(folder|name|every|options|command|seconds|scrontab|log|pass)= ]] || export "${entry?}" 2>/dev/null
    done <"$saved"
    [[ -d $TMPDIR ]] || unset TMPDIR # It was the login node's own.
}

trim_log() {
    [[ -e $log ]] && (($(wc -c <"$log") > LOG_BYTES)) || return 0
    tail -c "$LOG_BYTES" "$log" >"$log.1"
    : >"$log"
}

# `singleton` does not wait for a job that Slurm is still ending, and until that is over it does not say why it ends.
await_forerunner() {
    while ((SECONDS < 90)) && [[ $(links COMPLETING) ]]; do sleep 1; done
}

# A job that scancel ends in mid-pass has queued its successor already, and that must not go on.
forerunner_was_cancelled() {
    local id began exit_code state preempted
    read -r id began exit_code <<<"$forerunner"
    [[ $id && $exit_code != 0 && $id != "$own_id" ]] || return
    read -r state preempted < <(SLURM_TIME_FORMAT=%s slurm squeue -h -t all -j "$id" -O State,PreemptTime 2>/dev/null)
    [[ $state ]] || read -r state _ < <(slurm timeout 30 sacct -nXP -j "$id" -S "uts$began" -o State 2>/dev/null)
    [[ $state == CANCELLED* && $preempted != [0-9]* ]]
}

# `install` deletes `started`, and then the job that waits is a new chain's.
end_chain() {
    local queued
    say warning ended "The job before this one was cancelled, so the controller ends here."
    while [[ -e $folder/started ]] && { ! queued=$(links PENDING) || [[ $queued ]]; }; do
        # shellcheck disable=SC2086
        [[ ! $queued ]] || slurm scancel $queued
        sleep 1
    done
    exit 0
}

secure() { [[ $has_successor ]] || is_removed || { queue_successor && has_successor=1; }; }

# Going back into the queue needs no file, and no submit limit forbids it. It waits at least 5 s, since a node
# fails a job that starts again in the very second of its requeue.
requeue_itself() {
    trap '' TERM
    if slurm scontrol requeue "$own_id"; then
        slurm scontrol update JobId="$own_id" StartTime="now+$((every > SECONDS + 5 ? every - SECONDS : 5))"
        say warning requeued "No successor could be queued, so this job comes back itself."
        exit 0
    fi
    trap interrupted TERM
}

# The successor comes at once: to make up for this pass, and to learn why it ended while Slurm still knows.
interrupted() {
    local id
    trap '' TERM
    say warning interrupted "Slurm is ending this job."
    [[ ! $pass ]] || kill "$pass" 2>/dev/null
    secure
    [[ $scrontab ]] || for id in $(links PENDING); do slurm scontrol update JobId="$id" StartTime=now; done
    exit 1
}

make_pass() {
    local exit_code
    # The pass must know that it is in a job, whose end would kill a build that it left running.
    SLURM_JOB_ID=$own_id timeout --foreground --kill-after=5 $((seconds > SECONDS ? seconds - SECONDS : 1)) \
        "${command[@]}" controller pass "$folder" </dev/null &
    pass=$!
    wait "$pass"
    exit_code=$? pass=''
    echo "$own_id $began $exit_code" >"$folder/started"
    ((exit_code == 0)) || say error crashed "The pass ended with exit code $exit_code."
}

main() {
    pass='' forerunner=''
    await_files
    ! is_removed || exit 0
    restore_login
    trap '' XFSZ
    trim_log
    { : >>"$log"; } 2>/dev/null && exec >>"$log" 2>&1
    read -r forerunner 2>/dev/null <"$folder/started"
    printf -v began '%(%s)T' -1
    echo "$own_id $began" >"$folder/started"
    trap interrupted TERM
    secure
    await_forerunner
    [[ $scrontab ]] || ! forerunner_was_cancelled || end_chain
    make_pass
    trim_log
    until secure; do
        requeue_itself
        sleep 5 &
        wait $!
    done
}

main
