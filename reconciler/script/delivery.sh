# shellcheck shell=bash disable=SC2154 # `signal`, the checkpoint signal, is from whoever includes this.
# Gets a signal through the shells around a program. Whoever includes this defines `pass_on SIGNAL REACH`.
source supervise.sh
source report.sh
source controller.sh

warned='' interrupted='' saving='' stepped='' pause=1

# The shell of a `run` stands for the programs that it is waiting for. If one of those handles the signal, the rest
# of its pipeline is spared. Slurm signals an srun's tasks itself.
signal_run() {
    local pid kind handling place all=() catchers=() handled=''
    while read -r pid kind handling place; do
        [[ $pid != "$child" || $kind == shell ]] || break
        [[ $pid != "$child" && $kind != srun && $place == foreground ]] || continue
        all+=("$pid")
        [[ $handling != catches ]] || catchers+=("$pid")
        [[ "$kind $handling" != 'program catches' ]] || handled=1
    done < <(sheltered list_processes "$1")
    [[ ! $handled ]] || all=("${catchers[@]}")
    kill -s "$1" "$child" "${all[@]}" 2>/dev/null
}

# warn REACH: sends the checkpoint signal once to each process that handles it, and to none that it would kill.
warn() {
    [[ $1 != all ]] || interrupt # Those that got it may have saved and gone already.
    [[ ! $warned ]] || return 0
    warned=1
    on_look "$1"
}

# From here on, the work's exit code no longer says that it ran to its end.
interrupt() {
    [[ $interrupted ]] || report interrupted
    interrupted=1
}

# A program may not have set its handler yet, so this comes back until one has.
on_look() {
    local pid kind handling _
    local -A found=()
    while read -r pid kind handling _; do
        [[ $handling == catches && ! ${told[$pid]-} ]] || continue
        found[$pid]=$kind told[$pid]=1
        [[ $kind == shell ]] || saving=1
    done < <(sheltered list_processes "$signal")
    ((${#found[@]} == 0)) || interrupt
    [[ ! $saving || ${told[$child]-} ]] || skip_rest
    for pid in "${!found[@]}"; do tell "$pid" "${found[$pid]}" "${1-self}"; done
    [[ $saving || $code ]] || later "$pause" look
    ((pause >= 8)) || ((pause *= 2))
}

# The shell of a `run` takes WINCH as the word to start nothing more. Any other process ignores it.
skip_rest() { kill -s WINCH "$child" 2>/dev/null; }

# tell PID KIND REACH. srun passes two signals on to its tasks, and takes the others as an order to abort.
tell() {
    case $3/$2/$signal in
        all/* | group/srun/*) ;; # Slurm has told it.
        */srun/USR[12] | */shell/* | */program/*) kill -s "$signal" "$1" 2>/dev/null ;;
        *) [[ $stepped ]] || { stepped=1 && aside signal_steps "$signal"; } ;;
    esac
}

# terminate REACH: passes TERM on, unless that could cut a checkpoint short. The work's shell may still hear of it.
terminate() {
    if ((${#told[@]} == 0)); then
        pass_on TERM "$1"
    elif [[ $1 != all && ! ${told[$child]-} && $(kind_of "$child") == shell ]]; then
        forward TERM self
    fi
}
