# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with wrapper.sh, of which it is a part.
# Lets only one Slurm job do an attempt, and only once the earlier attempts have stopped.
source controller.sh
source shared_files.sh

# claim FILE TEXT: tries to make FILE hold TEXT, and prints the first word of whoever succeeded.
# The link is atomic on any file system, but NFS can misreport it, so only the contents count.
claim() {
    local _ holder draft=$1.$ref.$$
    printf '%s\n' "$2" >"$draft" && ln "$draft" "$1" 2>/dev/null
    rm -f "$draft"
    await_file "$1"
    read -r holder _ <"$1" && echo "$holder"
}

has_succeeded() { exists "$1" && [[ $(<"$1") == *' verdict=succeeded '* ]]; }

# Exits unless this job is the one to do the attempt.
claim_attempt() {
    local holder
    holder=$(sheltered claim "$folder/claim.$slot" "$me ${recipes##*/}") || give_up "cannot write to $folder."
    if has_succeeded "$record"; then
        say "this attempt has succeeded already, so job $ref does no work"
        [[ $holder == "$me" ]] && exit 0
        exit "$ALREADY_DONE"
    elif [[ $holder != "$me" || -e $folder/retired.$slot ]]; then
        say "this attempt is retired or belongs to another job ($holder), so job $ref does no work"
        exit "$NOT_MINE"
    fi
    note start "id=$SLURM_JOB_ID" "host=$(short_hostname)" "nodes=${SLURM_JOB_NODELIST-}" ||
        give_up "cannot write to $record."
    started=1
    # A fence that came since we looked has not seen our start.
    ! exists "$folder/retired.$slot" || { note end verdict=terminated; exit "$NOT_MINE"; }
}

# fence TICKET: makes sure that an earlier attempt will start no work from now on, and is doing none.
fence() {
    local there=$attempts/${1%/*} its_slot=${1#*/} holder doubts=0 pause=1
    mkdir -p "$there" && : >>"$there/retired.$its_slot" || return
    holder=$(sheltered claim "$there/claim.$its_slot" retired) || return
    while [[ $holder != retired && $(tail -n 1 "$there/record.$its_slot" 2>/dev/null) != end\ * ]]; do
        is_running "$1" "$holder" || { (($? == 2 && ++doubts <= 6)) || break; }
        [[ ! ${heard[TERM]-} ]] || hear_early_term
        sheltered sleep $((pause < 16 ? (pause *= 2) : pause))
    done
}

# is_running TICKET HOLDER: exits 2 if Slurm did not say. Its record has a task's own id, which is cheaper to ask by.
is_running() {
    local reply id=$2
    [[ $(cat "$attempts/${1%/*}/record.${1#*/}" 2>/dev/null) =~ \ id=([0-9]+)\  ]] && id=${BASH_REMATCH[1]}
    if reply=$(sheltered slurm_says "$id" 'ArrayTaskID:|,StateCompact:|,WorkDir:|'); then
        [[ $'\n'$reply =~ $'\n'(N/A|${1#*/})\|(R|S|ST|CF|CG|SI|SO|RS)\|[^$'\n']*/${1%/*}\| ]]
    else
        [[ $reply == *'Invalid job id'* ]] && return 1 || return 2
    fi
}

# Exits if an attempt that this one replaces has succeeded after all.
take_over() {
    local earlier
    for earlier in "${fences[@]}"; do
        fence "$earlier" || give_up "cannot retire the earlier attempt $earlier."
    done
    for earlier in "${inherits[@]}"; do
        has_succeeded "$attempts/${earlier%/*}/record.${earlier#*/}" || continue
        say "the attempt that this one replaces has succeeded after all, so job $ref does no work"
        verdict=succeeded code=0
        conclude
    done
}
