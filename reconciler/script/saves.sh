# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with attempt.sh.
# source saves.sh PATH EARLIER_TICKET
# Looks whether a job with a `checkpoint` really saves, by comparing its files before and after each run. No clock is
# compared with another. A run that is killed cannot look, so the next start does that for it.

save_path=$1 earlier_ticket=$2 stock_before='' unsaved=0 silent_since=''
MOST_UNSAVED=3

# list_files PLACE OPTION...: lines of "SIZE TIME PATH", closed by NULs, or `slow` for a tree that is too large.
list_files() {
    timeout --signal=KILL 5 du -0lD --apparent-size --block-size=1 --time --time-style=+%s.%N "${@:2}" -- "$1"
    (($? != 137)) || printf 'slow %s\0' "$*"
}

# files_under PLACE: du lists the folders both times, and so they drop out. Logs and Python's caches are no saves.
files_under() {
    local log options=(--exclude=__pycache__ --exclude='slurm-*.out')
    for log in "/proc/$own_pid/fd/"{1,2}; do
        log=$(readlink "$log") && log=${log##*/} && options+=("--exclude=${log//[][*?\\]/?}")
    done
    { list_files "$1" --all "${options[@]}"; [[ ! -d $1 ]] || list_files "$1" "${options[@]}"; } |
        LC_ALL=C sort -z | LC_ALL=C uniq -zu | tr '\n\0' ' \n'
}

# NFS remembers a file's size and time until it is opened, and another node may have written it.
open_some() {
    local _ path
    head -n 200 | while IFS=$'\t' read -r _ _ path; do [[ ! -f $path ]] || true <"$path"; done
}

# Prints "DIGEST:TIME," for each place, where TIME is that of its newest file.
take_stock_of_saves() {
    local place found digest newest places=("$state" "$workdir")
    [[ ! $save_path ]] || places=("$save_path")
    for place in "${places[@]}"; do
        exists "$place"
        found=$(files_under "$place")
        [[ $'\n'$found != *$'\n'slow\ * ]] || { printf slow, && continue; }
        [[ ! $save_path ]] || { sort -rn -k 2 <<<"$found" | open_some && found=$(files_under "$place"); }
        digest=$(sha256sum <<<"$found") newest=$(cut -f 2 <<<"$found" | sort -rn | head -n 1)
        printf %s "${digest::12}:${newest%.*},"
    done
} 2>/dev/null

# written_between BEFORE AFTER: prints the time of the last write, or fails if there was none.
written_between() {
    local before after i time latest=0
    IFS=, read -ra before <<<"$1"
    IFS=, read -ra after <<<"$2"
    for i in "${!after[@]}"; do
        time=${after[i]#*:}
        [[ ${before[i]-} != *:* || ${before[i]} == "${after[i]}" || ! $time =~ ^[0-9]+$ ]] || ((time < latest)) ||
            latest=$time
    done
    ((latest > 0)) && echo "$latest"
}

# Sets `last_stock`, `last_unsaved` and `last_saved` from what the run before this one recorded, if there was one.
recall_last_run() {
    local line
    while IFS= read -r line; do
        [[ $line =~ ^stock\ .*\ files=([^ ]*)\ unsaved=([0-9]+)\  ]] &&
            last_stock=${BASH_REMATCH[1]} last_unsaved=${BASH_REMATCH[2]} last_saved=''
        [[ $line =~ ^saved\ .*\ at=([0-9]+)\  ]] && last_saved=${BASH_REMATCH[1]}
    done <"$1"
    [[ $last_stock ]]
} 2>/dev/null

# `unsaved` is how many restarts in a row will have saved nothing, unless this one does.
begin_saves() {
    local last_stock='' last_unsaved=0 last_saved='' is_own=1 found=''
    stock_before=$(sheltered take_stock_of_saves)
    recall_last_run "$record" || { is_own='' && recall_last_run "$attempts/${earlier_ticket/\//\/record.}"; }
    # Another attempt's stock leaves out other logs than ours, so only that of a `path` can be compared.
    [[ $last_saved || ! ($is_own || $save_path) ]] || found=$(written_between "$last_stock" "$stock_before")
    [[ ! $last_stock ]] || unsaved=$((${last_saved:-${found:-0}} ? 1 : last_unsaved + 1))
    [[ $stock_before != *slow* ]] || unsaved=0
    note stock "files=$stock_before" "unsaved=$unsaved" "earlier=${is_own:+$found}"
    [[ ! $last_stock || $last_saved || $found ]] || say "no save was seen in the last run, so this one may start over"
    [[ $stock_before != *slow* ]] || say "its folders are too large to look through for saves. Set a narrow \`checkpoint.path\`."
    [[ ! $save_path ]] || ((unsaved <= MOST_UNSAVED)) || { stop_for_good && give_up "the work was not started."; }
}

# A run that stalled has made no progress since it fell silent, even if it saved after that.
look_for_save() {
    local now
    [[ ! $saved && $verdict != succeeded ]] || return 0
    now=$(sheltered take_stock_of_saves)
    [[ $now != *slow* ]] || unsaved=0
    saved=$(written_between "$stock_before" "$now") || return 0
    note saved "at=$((${silent_since:-saved} < saved ? silent_since : saved))"
}

# Once the work has ended.
end_saves() {
    saved=''
    look_for_save
    [[ ! $saved && $verdict =~ ^(timeout|preempted|stalled|requeued)$ ]] || return 0
    say "no save was seen in ${save_path:-the work folder or RECONCILER_STATE}"
    [[ ! $save_path || $requeued ]] || ((unsaved < MOST_UNSAVED)) || stop_for_good
}

stop_for_good() {
    say "$MOST_UNSAVED restarts in a row have saved nothing in $save_path, so the job stops"
    note futile
    timeouts='' preemptions='' stalls='' retried=()
}
