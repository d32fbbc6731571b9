# shellcheck shell=bash disable=SC2034,SC2154 # It shares `signal` and `in_grace` with attempt.sh.
# When a preemption's grace time begins, Slurm sends TERM to a job's steps and nothing to its batch shell. So a job
# that checkpoints keeps a step that only waits for that.
source controller.sh
source events.sh

in_grace='' lookout='' lookouts=0

start_lookout() {
    ((++lookouts))
    [[ ! $in_pack ]] || set -m
    aside look_out
    set +m
    lookout=$!
}

# A pack outlasts its point, so there the lookout leads a process group. At TERM, srun ends its step.
stop_lookout() { [[ ! $lookout ]] || kill -s TERM -- "-$lookout" 2>/dev/null; }

look_out() {
    local line up='' last='srun said nothing' wait='unset TMOUT; echo up; read -r <> <(:)'
    while IFS= read -r line; do
        case $line in
            up) up=1 ;;
            term) post grace && return ;;
            *) last=$line ;;
        esac
    done < <(side_step lookout "trap '' ${SIGNALS[*]}; trap 'echo term; exit' TERM; $wait" 2>&1)
    sleep 1 # If the job is ending, the wrapper hears of that first.
    post lookout_lost "${up:-0}" "${last::300}"
}

# on_lookout_lost WAS_UP WORDS...: a signal for the job's process group can end its srun.
on_lookout_lost() {
    [[ ! $warned && ! $code ]] || return 0
    if (($1 && lookouts < 5)); then
        start_lookout
    else
        say "the step that watches for preemption cannot run, so the checkpoint signal will come only when" \
            "the grace time is over: ${*:2}"
    fi
}

# The step also hears TERM at a job's end, when Slurm may be about to send the work that very signal.
on_grace() {
    in_grace=1
    if [[ $signal == TERM ]]; then later 0.5 warning; else on_warning; fi
}

# Whether the lookout was the job's only step, so that Slurm's TERM can have reached none of the work.
had_no_steps() {
    # shellcheck disable=SC2016 # The step's shell expands it.
    [[ $(sheltered side_step lookout 'echo "$SLURM_STEP_ID"' 2>/dev/null) == 1 && $in_grace && $lookouts == 1 ]]
}
