# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with attempt.sh, of which it is a part.
# What the wrapper does about each signal. The work hears first; the controller, which may be slow, is asked after.
source delivery.sh

ending=''

take_signal() {
    case $1 in
        TERM) on_term "$2" ;;
        "$signal") on_warning "$2" ;;
        *) pass_on "$@" ;;
    esac
}

# pass_on SIGNAL REACH. A signal for more than the batch shell is one that Slurm gives the tasks as well.
pass_on() {
    case $kind/$1/$2 in
        run/TERM/self | steps/TERM/self) signal_run TERM ;;
        steps/TERM/* | steps/*/self) forward "$@" ;;
        steps/*) ;;
        *) forward "$@" ;;
    esac
}

# on_warning [REACH]: it is time to checkpoint.
on_warning() {
    if [[ ! $relay ]]; then
        warn "${1-self}"
    elif [[ ! $warned ]]; then
        warned=1
        [[ $kind ]] || interrupted=1
        on_ring
    fi
}

# Asks whatever looks after each task or container to deliver the checkpoint signal. It may not be listening yet.
on_ring() {
    [[ ! $code ]] || return 0
    if [[ $relay == child ]]; then
        forward URG self
        later 1 ring
    else
        aside signal_steps URG
        later $((pause *= 4)) ring
    fi
}

# TERM ends the job, unless it is only the warning that `--signal` or `checkpoint` asked for.
on_term() {
    if [[ $signal == TERM ]]; then
        on_warning "$1"
    else
        [[ ! $signal ]] || on_warning
        terminate "$1"
    fi
    [[ ! $ending ]] || return 0
    if ask_slurm && ! is_ending; then return; fi
    ending=1
    note_ending
    [[ $signal != TERM ]] || terminate "$1"
}

# Exits if a TERM that came before the work started is the job's end.
hear_early_term() {
    if ask_slurm && ! is_ending; then return; fi
    note_ending
    conclude
}
