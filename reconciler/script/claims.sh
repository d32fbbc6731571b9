# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with attempt.sh, of which it is a part.
# Lets only one Slurm job do an attempt, and only once the earlier attempts have stopped.
source controller.sh
source shared_files.sh
source tools.sh

# claim FILE OURS: tries to link our file to FILE, and sets `holder` to the first word of whichever got there.
# The link is atomic on any file system, but NFS can misreport it, so only the contents count.
claim() {
    local _
    [[ -e $1 ]] || run_tool ln "$2" "$1" 2>/dev/null
    await_file "$1"
    read -r holder _ <"$1"
}

# A thousand slots of a job link to one file, and so take one inode. All write the same into it, and none cuts it first.
claim_slot() {
    local claimant=$folder/claimant.$me.$((slot / 1000))
    [[ -s $claimant ]] || echo "$me ${recipes##*/}" 1<>"$claimant" || return
    claim "$folder/claim.$slot" "$claimant"
}

has_succeeded() {
    local lines
    exists "$1" && mapfile -t lines <"$1" && [[ ${lines[*]} == *' verdict=succeeded '* ]]
}

# A slot is retired by a file of its own, or with many others by a list. See `retire` in cluster/storage.sh.
is_retired() {
    local list slots
    exists "$folder/retired.$slot" && return
    for list in "$folder"/retired/*; do
        [[ -e $list ]] && read -r slots <"$list" && [[ " $slots " == *" $slot "* ]] && return
    done
    return 1
}

# Exits unless this job is the one to do the attempt.
claim_attempt() {
    local holder host
    claim_slot || give_up "cannot write to $folder."
    if has_succeeded "$record"; then
        say "this attempt has succeeded already, so job $ref does no work"
        [[ $holder == "$me" ]] && exit 0
        exit "$ALREADY_DONE"
    elif [[ $holder != "$me" ]] || is_retired; then
        say "this attempt is retired or belongs to another job ($holder), so job $ref does no work"
        exit "$NOT_MINE"
    fi
    read_hostname host
    note start "id=$SLURM_JOB_ID" "host=$host" "nodes=${SLURM_JOB_NODELIST-}" ${in_pack:+"pack=$SLURM_ARRAY_TASK_ID"} ||
        give_up "cannot write to $record."
    started=1
    # A fence that came since we looked has not seen our start.
    ! is_retired || { note end verdict=terminated; exit "$NOT_MINE"; }
}

# fence TICKET: makes sure that an earlier attempt will start no work from now on, and is doing none.
fence() {
    local there=$attempts/${1%/*} its_slot=${1#*/} holder doubts=0 pause=1
    mkdir -p "$there" && echo retired >>"$there/retired.$its_slot" || return
    claim "$there/claim.$its_slot" "$there/retired.$its_slot" || return
    while [[ $holder != retired && $(tail -n 1 "$there/record.$its_slot" 2>/dev/null) != end\ * ]]; do
        is_running "$1" "$holder" || { (($? == 2 && ++doubts <= 6)) || break; }
        [[ ! ${heard[TERM]-} ]] || hear_early_term
        sheltered sleep $((pause < 16 ? (pause *= 2) : pause))
    done
}

# is_running TICKET HOLDER: exits 2 if Slurm did not say. Its record has a task's own id, which is cheaper to ask by.
is_running() {
    local reply id=$2 task=${1#*/} lines
    lines=$(cat "$attempts/${1%/*}/record.${1#*/}" 2>/dev/null)
    [[ $lines =~ \ id=([0-9]+)\  ]] && id=${BASH_REMATCH[1]}
    [[ $lines =~ \ pack=([0-9]+)\  ]] && task=${BASH_REMATCH[1]}
    if reply=$(slurm_says "$id" 'ArrayTaskID:|,StateCompact:|,WorkDir:|'); then
        [[ $'\n'$reply =~ $'\n'(N/A|$task)\|(R|S|ST|CF|CG|SI|SO|RS)\|[^$'\n']*/${1%/*}\| ]]
    else
        [[ $reply == *'Invalid job id'* ]] && return 1 || return 2
    fi
}

# has_succeeded_after_all TICKET[:ID]: a success of the job with that id does not count.
has_succeeded_after_all() {
    local ticket=${1%:*} there=$attempts/${1%/*} holder _
    has_succeeded "$there/record.${ticket#*/}" && read -r holder _ <"$there/claim.${ticket#*/}" && [[ $1 != *":$holder" ]]
}

# Exits if an attempt that this one replaces has succeeded after all.
take_over() {
    local earlier
    for earlier in "${fences[@]}"; do
        fence "$earlier" || give_up "cannot retire the earlier attempt $earlier."
    done
    for earlier in "${inherits[@]}"; do
        has_succeeded_after_all "$earlier" || continue
        say "the attempt that this one replaces has succeeded after all, so job $ref does no work"
        verdict=succeeded code=0
        conclude
    done
}
