# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with attempt.sh, of which it is a part.
# Marks a version as unfinished until its last end, and takes stock of the outputs that it leaves.

left='' untouched=''

# A line for each output that is there: its name, and when anything in it last changed.
describe_outputs() {
    local entry found
    for entry in "${outputs[@]}"; do
        [[ -e ${entry#*=} ]] || continue
        found=$(du -sD --inodes --time=ctime --time-style=+%s.%N -- "${entry#*=}" 2>/dev/null)
        printf '%s\t%s\n' "${entry%%=*}" "${found%$'\t'*}"
    done
}

# The mark holds how the outputs were before the version's first start, if other versions write to them too.
mark_unfinished() {
    [[ $unfinished ]] || return 0
    [[ ! -e $unfinished ]] || return 0
    [[ -d ${unfinished%/*} ]] || mkdir -p "${unfinished%/*}" || return
    { [[ ! $shares_outputs ]] || describe_outputs; } >"$unfinished"
}

unmark_if_last() {
    local cause=${verdict:-failed}
    [[ $cause != terminated ]] || cause=cancelled
    [[ ! -e $unfinished || $requeued || " requeued early ${retried[*]} " == *" $cause "* ]] || scratch+=("$unfinished")
}

mark_success() {
    [[ $mark ]] || return 0
    [[ -d ${mark%/*} ]] || mkdir -p "${mark%/*}"
    : >>"$mark"
}

# Counts what each folder holds, so that a purge can be told, and notes the outputs that the work never wrote.
take_stock() {
    local entry line name count before='' folders=' '
    [[ ! -s $unfinished ]] || before=$'\n'$(<"$unfinished")$'\n'
    for entry in "${outputs[@]}"; do [[ ! -d ${entry#*=} ]] || folders+="${entry%%=*} "; done
    [[ $before || $folders != ' ' ]] || return 0
    while IFS= read -r line; do
        IFS=$'\t' read -r name count _ <<<"$line"
        [[ $folders != *" $name "* ]] || left+=${left:+,}$name:$count
        [[ $before != *$'\n'"$line"$'\n'* ]] || untouched+=${untouched:+,}$name
    done <<<"$(sheltered describe_outputs)"
    [[ ! $untouched ]] || say "the work exited 0, but did not write to its output, which was there before: $untouched"
}
