# shellcheck shell=bash disable=SC2034,SC2154 # `child`, `kept` and `cpu_ticks` are from supervise.sh.
# Measures the work's memory from /proc, for sites whose accounting does not. It starts no process to do so.
source supervise.sh

peak_kib=0 unseen='' pause_left=0 weighed_kib=0 weighed_at=0

# Fills `family` with the work's processes, and counts their threads in `threads`.
find_family() {
    local i file more
    family=("$child") threads=0
    for ((i = 0; i < ${#family[@]}; i++)); do
        for file in "/proc/${family[i]}"/task/*/children; do
            more=()
            read -ra more <"$file"
            family+=("${more[@]}") threads=$((threads + 1))
        done
    done
} 2>/dev/null

# Each second, or less often for work with many threads. The kernel remembers a single process's peak in between.
sample_memory() {
    local family threads pid status total=0 sizes='VmHWM:[^0-9]+([0-9]+) kB.VmRSS:[^0-9]+([0-9]+)'
    ((pause_left-- <= 0)) || return 0
    [[ -e /proc/$$/task/$$/children ]] || unseen=1
    find_family
    for pid in "${family[@]}"; do
        status=''
        read -rd '' status <"/proc/$pid/status"
        [[ $status != $'Name:\tsrun\n'* ]] || unseen=1 # Its tasks are not among our descendants.
        [[ $status =~ $sizes ]] || continue
        ((total += BASH_REMATCH[2], BASH_REMATCH[1] > peak_kib && (peak_kib = BASH_REMATCH[1])))
    done
    pause_left=$((threads / 50))
    if ((total > peak_kib * 21 / 20 && (total > weighed_kib * 21 / 20 || SECONDS > weighed_at + 300))); then
        weighed_kib=$total weighed_at=$SECONDS
        weigh_family
    fi
} 2>/dev/null

# Forked workers share pages, which only this counts once. It walks their page tables, so it is done seldom.
weigh_family() {
    local pid text total=0 share='Pss:[^0-9]+([0-9]+)'
    for pid in "${family[@]}"; do
        text=''
        read -rd '' text <"/proc/$pid/smaps_rollup"
        [[ ! $text =~ $share ]] || ((total += BASH_REMATCH[1]))
    done
    [[ -e /proc/$$/smaps_rollup ]] || total=$weighed_kib
    ((total <= peak_kib)) || peak_kib=$total
}

# A task has no clock.
start_meter() {
    aside keep_sampling
    meter=$!
}

keep_sampling() {
    local never
    exec {never}<>"/dev/fd/$kept"
    while read -r -t 1 -u "$never" || is_alive $$; do post sample; done
}

on_sample() { sample_memory; }

# report_usage PATH: a task tells the wrapper by a file of its own, unless they would be thousands.
report_usage() {
    kill -s KILL "$meter"
    [[ $1 && ! $unseen ]] && ((${SLURM_STEP_NUM_TASKS:-1} <= 512)) || return 0
    echo "${SLURMD_NODENAME:-node} $peak_kib ${cpu_ticks:-0} ${SLURM_STEP_NUM_TASKS:-1}" >"$1.used.${SLURM_PROCID:-0}"
} 2>/dev/null

# add_up_tasks PATH: takes the fullest node for the peak. It counts only if every task has reported.
add_up_tasks() {
    local file node kib ticks tasks=1 reported=0
    local -A on_node=()
    peak_kib=0 cpu_ticks=0 unseen=''
    true <"${1%/*}/" # NFS lists a folder from memory until it is opened anew.
    for file in "$1".used.*; do
        [[ -e $file && $(<"$file") =~ ^([^\ ]+)\ ([0-9]+)\ ([0-9]+)\ ([0-9]+)$ ]] || continue
        node=${BASH_REMATCH[1]} kib=${BASH_REMATCH[2]} ticks=${BASH_REMATCH[3]} tasks=${BASH_REMATCH[4]}
        kib=$((kib + ${on_node[$node]-0}))
        on_node[$node]=$kib
        ((++reported, cpu_ticks += ticks, kib > peak_kib && (peak_kib = kib)))
    done
    ((reported >= tasks)) || unseen=1
} 2>/dev/null
