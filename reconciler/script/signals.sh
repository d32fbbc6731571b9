# shellcheck shell=bash
# Runs a command as a child, and gets a signal through to the program inside it. Part of wrapper.sh and task.sh.

child='' courier='' interrupted=''

# Prints "PID KIND" for each process under the child that has a handler for signal number $1. It looks through
# shells, and stops at the first other catcher on each branch: that program will tell its own children.
catchers() {
    local file line pid exe kind fields pending=("$child")
    local -A children=() catches=()
    for file in /proc/[0-9]*/stat; do
        read -r line 2>/dev/null <"$file" || continue
        # shellcheck disable=SC2206 # Numbers and a letter, split on purpose.
        fields=(${line##*) })
        children[${fields[1]}]+=" ${line%% *}"
        catches[${line%% *}]=$((fields[31] >> ($1 - 1) & 1))
    done
    while ((${#pending[@]})); do
        pid=${pending[0]} pending=("${pending[@]:1}") kind=program
        exe=$(readlink "/proc/$pid/exe" 2>/dev/null)
        [[ $exe =~ /(ba|da|z|k|t?c|bsd-c)?sh$ ]] && kind=shell
        [[ $exe == */srun ]] && kind=srun catches[$pid]=1
        [[ ${catches[$pid]-} == 1 ]] && echo "$pid $kind"
        # shellcheck disable=SC2206 # Process ids, split on purpose.
        [[ ${catches[$pid]-} == 1 && $kind != shell ]] || pending+=(${children[$pid]-})
    done
}

is_alive() {
    local line
    read -r line 2>/dev/null <"/proc/$1/stat" && [[ ${line##*) } != Z* ]]
}

signal_steps() (
    unset "${!SCANCEL_@}"
    scancel --signal="$1" "$SLURM_JOB_ID"
)

# Sends signal $1 once to each process that handles it, and to none that it would kill. A program may not have set
# its handler yet, so this keeps looking, and then stays until those that it told are done saving.
carry() {
    local pid kind heard='' stepped=''
    local -A told=()
    while [[ ! $heard ]] && is_alive "$child"; do
        while read -r pid kind && [[ $pid ]]; do
            if [[ $kind == srun ]]; then # It would take most signals as an order to abort.
                [[ $stepped ]] || signal_steps "$1"
                stepped=1
            elif [[ ! ${told[$pid]-} ]]; then
                kill -s "$1" "$pid" 2>/dev/null
            fi
            told[$pid]=1
            [[ $kind == shell ]] || heard=1
        done <<<"$(catchers "$(kill -l "$1")")"
        sleep 0.5
    done
    for pid in "${!told[@]}"; do
        while is_alive "$pid"; do sleep 0.2; done
    done
}

deliver() {
    [[ $child && ! $courier ]] || return 0
    (trap '' TERM "$1" && carry "$1") &
    courier=$!
}

# Starts a command. Bash would have it ignore INT and QUIT, and read nothing.
spawn() {
    (trap - INT QUIT && "$@") <&0 &
    child=$!
}

# Waits for process $1 and returns its status. Every trap must set `interrupted`, since it cuts `wait` short.
await() {
    local status
    while true; do
        interrupted=''
        wait "$1"
        status=$?
        [[ $interrupted ]] || return "$status"
    done
}

await_child() {
    local status
    await "$child"
    status=$?
    [[ $courier ]] && await "$courier"
    return "$status"
}
