# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with attempt.sh.
# source watchdog.sh SILENCE FIRST PROGRESS FILE TASKS_PART
# Ends work that has fallen silent. The wrapper of a job with a `watchdog` sources this just before the work starts.
# In a pack it signals that work alone and never the job's steps, since other points share the allocation.
source output.sh
source survivors.sh
source killing.sh

silence=$1 first_silence=$2 progress=$3 heeded_file=$4 tasks_part=$5 heeded=() file_times='' is_behind=''

prepare_watchdog() {
    local -x LC_ALL=C
    local file
    choose_files
    for file in "${heeded[@]}"; do pass_over "$file"; done
    were_touched
    [[ $kind != steps ]] || variables+=("RECONCILER_WATCHDOG=$tasks_part")
    [[ ! $progress ]] || { grep -qP -e "$progress" </dev/null || (($? == 1)); } && return
    say "grep -P cannot use \`watchdog.progress\` on this node, so any output counts as progress"
    progress=''
}

choose_files() {
    [[ ! $heeded_file ]] || { heeded=("$heeded_file") && return; }
    [[ ! -f /proc/$own_pid/fd/1 ]] || heeded+=("/proc/$own_pid/fd/1")
    [[ ! -f /proc/$own_pid/fd/2 || /proc/$own_pid/fd/2 -ef /proc/$own_pid/fd/1 ]] || heeded+=("/proc/$own_pid/fd/2")
    [[ $kind == steps ]] || return 0
    heeded+=("$task_report.bar") variables+=("RECONCILER_BAR=$task_report.bar")
}

start_watchdog() {
    if ((${#heeded[@]})); then aside keep_watch; else say "its logs are not files, so the watchdog has nothing to read"; fi
}

keep_watch() {
    local -x LC_ALL=C
    local never quiet=0 allowed=$first_silence every=$((silence < 60 ? 1 : 2)) looked=$SECONDS any=0
    exec {never}<> <(:)
    until ((quiet > allowed)); do
        rest "$every" || return
        count_silence
        if any_news; then quiet=0 allowed=$silence any=1; fi
    done
    post stall "$quiet" "$any"
    for ((quiet = $(kill_wait); quiet > 0; quiet--)); do rest 1 || return; done
    post overdue
}

# rest SECONDS: fails once the wrapper is gone.
rest() { read -r -t "$1" -u "$never" || is_alive "$own_pid"; }

# A round that took far too long was suspended with the job, or held up by the file system. Slurm stops the work 2 s
# before it stops us, and those are given back.
count_silence() {
    local passed=$((SECONDS - looked))
    looked=$SECONDS
    if ((passed < 0 || passed > every + 3)); then
        quiet=$((quiet < 2 ? 0 : quiet - 2))
    elif ! is_stopped "$own_pid"; then
        ((quiet += passed))
    fi
}

any_news() {
    local file found=1
    if [[ ! $progress || -d $heeded_file ]] && were_touched; then
        is_behind=1
    elif [[ $is_behind ]]; then
        is_behind=''
        for file in "${heeded[@]}"; do pass_over "$file"; done
    else
        for file in "${heeded[@]}"; do has_news "$file" && found=0; done
        return "$found"
    fi
}

# A new time shows life for the price of one process, but only reading can show silence.
were_touched() {
    local file before=$file_times
    for file in "${heeded[@]}"; do [[ ! -f $file ]] || true <"$file"; done
    file_times=$(exec stat -L -c '%i %y' -- "${heeded[@]}" 2>/dev/null)
    [[ ! -d $heeded_file ]] || file_times+=$(exec du -sbD --time --time-style=+%s.%N -- "$heeded_file" 2>/dev/null)
    [[ $file_times != "$before" ]]
}

# on_stall SECONDS WAS_THERE_ANY: the work hears what it would if Slurm ended its job.
on_stall() {
    [[ ! $code && ! $ending ]] || return 0
    stalled=1
    printf -v silent_since '%(%s)T' -1
    ((silent_since -= $1))
    note stall "silent=$1"
    say "stalled: no ${progress:+line that matches \`$progress\` in the }output${heeded_file:+ to $heeded_file} for $1 s"
    (($2)) || say "there has been none since the start. If the work is only slow to begin, raise \`watchdog.first\`." \
        "If it holds its output back, as Python does without -u, have it flush."
    is_only_srun || sheltered list_survivors_here
    [[ $kind != steps ]] || : >"$task_report.stalled"
    forward CONT group
    [[ ! $signal ]] || on_warning
    terminate self
    [[ $signal || $kind == steps || $in_pack ]] || terminate_own_steps
}

# The tasks of an srun that the work started itself are not among its descendants.
list_survivors_here() {
    local others=''
    [[ $kind == steps ]] || others=$(strays)
    list_survivors "on ${SLURMD_NODENAME-this node}" "$others"
}

# On TERM, srun kills its tasks with no time to save, so only Slurm can give it to them. They are waited for.
terminate_own_steps() {
    local pid
    # shellcheck disable=SC2004 # `told` is an associative array.
    for pid in $(sheltered own_sruns); do told[$pid]=1; done
    ((${#told[@]} == 0)) || aside signal_steps TERM
}

own_sruns() {
    local pid
    for pid in $(work_processes); do [[ $(kind_of "$pid") != srun ]] || echo "$pid"; done
}

# Whether all that there is to see here is the shell that waits for srun.
is_only_srun() { [[ $kind == steps && $(work_processes) == "$child" ]]; }

# A process that is stuck in a driver outlasts KILL, and is left to Slurm.
on_overdue() {
    [[ $stalled ]] || return 0
    say "the work has not ended, and is killed"
    sheltered kill_all
    told=()
    later 1 exit 137
}
