# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with wrapper.sh, of which it is a part.
# Lets only one Slurm job do an attempt, and only once the earlier attempts have stopped.

# claim FILE TEXT: tries to make FILE hold TEXT, and prints the first word of whoever succeeded.
# The link is atomic on any file system, but NFS can misreport it, so only the contents count.
claim() {
    local _ holder draft=$1.$ref.$$
    printf '%s\n' "$2" >"$draft" && ln "$draft" "$1" 2>/dev/null
    rm -f "$draft"
    await_file "$1"
    read -r holder _ <"$1" && echo "$holder"
}

has_succeeded() { [[ -e $1 && $(<"$1") == *' verdict=succeeded '* ]]; }

slurm_says() (
    unset "${!SQUEUE_@}"
    SLURM_TIME_FORMAT=%s timeout 30 squeue --noheader --states=all --jobs="$1" --Format="$2" 2>&1
)

# Makes sure that an earlier attempt will start no work from now on, and is doing none.
fence() {
    local there=$attempts/${1%/*} its_slot=${1#*/} holder reply doubts=0
    mkdir -p "$there" && : >>"$there/retired.$its_slot" || return
    holder=$(claim "$there/claim.$its_slot" retired) || return
    while [[ $holder != retired && $(tail -n 1 "$there/record.$its_slot" 2>/dev/null) != end\ * ]]; do
        if reply=$(slurm_says "$holder" 'ArrayTaskID:|,StateCompact:|,WorkDir:|'); then
            [[ $'\n'$reply =~ $'\n'(N/A|$its_slot)\|(R|S|ST|CF|CG|SI|SO|RS)\|[^$'\n']*/${1%/*}\| ]] || break
        elif [[ $reply == *'Invalid job id'* ]] || ((++doubts > 20)); then
            break
        fi
        sleep 3
    done
}
