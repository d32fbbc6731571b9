# shellcheck shell=bash disable=SC2154 # `child` is from supervise.sh.
# What /proc says about the work's processes.

# state_of PID: sets `state_letter`, which is X for a process that is gone.
state_of() {
    local line=') X'
    read -r line 2>/dev/null <"/proc/$1/stat"
    line=${line##*) } state_letter=${line::1}
}

is_alive() {
    local state_letter
    state_of "$1"
    [[ $state_letter == [^XZ] ]]
}

is_stopped() {
    local state_letter
    state_of "$1"
    [[ $state_letter == T ]]
}

kind_of() {
    local exe
    exe=$(readlink "/proc/$1/exe" 2>/dev/null)
    if [[ $exe =~ /(ba|da|z|k|t?c|bsd-c)?sh$ ]]; then
        echo shell
    elif [[ $exe == */srun ]]; then
        echo srun
    else
        echo program
    fi
}

# Fills `children`, `caught` and `ignored`, by process id, and `roots`: the work, and the orphans in its group.
read_processes() {
    local file line pid fields
    local -A group=()
    for file in /proc/[0-9]*/stat; do
        read -r line 2>/dev/null <"$file" || continue
        # shellcheck disable=SC2206 # Numbers and a letter, split on purpose.
        pid=${line%% *} fields=(${line##*) })
        [[ ${fields[0]} != Z ]] || continue
        children[${fields[1]}]+=" $pid" ignored[$pid]=${fields[30]} caught[$pid]=${fields[31]}
        [[ ${fields[2]} != "$child" ]] || group[$pid]=${fields[1]}
    done
    for pid in "${!group[@]}"; do
        [[ ${group[${group[$pid]}]-} ]] || roots+=("$pid")
    done
}

# catches PID KIND SIGNAL NUMBER. Bash catches INT only to die of it, and with an EXIT trap every deadly signal, SYS
# too. Whether it also has a trap for this one then shows nowhere but in its script.
catches() {
    [[ $2 != srun ]] || return 0
    ((caught[$1] >> ($4 - 1) & 1)) || return
    [[ $2 == shell ]] && (($4 == 2 || caught[$1] >> 30 & 1)) || return 0
    local action="('[^']*'|\"[^\"]*\"|[^[:space:]]+)" signals="([[:blank:]]+[[:alnum:]]+)*[[:blank:]]+(SIG)?($3|$4)"
    [[ $(cat "/proc/$1"/{cmdline,fd/255} 2>/dev/null | tr '\0' '\n') =~ trap\ +(--\ +)?$action$signals([^[:alnum:]]|$) ]]
}

# list_processes SIGNAL: prints "PID KIND HANDLING PLACE" for the work's processes, parents first. It looks through
# shells, and stops at any other that catches the signal: that program will tell its own children.
list_processes() {
    local -A children=() caught=() ignored=()
    local roots=() number pid kind handling place
    number=$(kill -l "$1")
    [[ $1 == *[^0-9]* ]] || number=$1
    read_processes
    while ((${#roots[@]})); do
        pid=${roots[0]} roots=("${roots[@]:1}") kind=$(kind_of "$pid") handling=default place=foreground
        catches "$pid" "$kind" "$1" "$number" && handling=catches
        (((ignored[$pid] & 6) == 6)) && place=background # A shell has what it starts with `&` ignore INT and QUIT.
        echo "$pid $kind $handling $place"
        # shellcheck disable=SC2206 # Process ids, split on purpose.
        [[ $handling == catches && $kind != shell ]] || roots+=(${children[$pid]-})
    done
}
