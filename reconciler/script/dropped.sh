# shellcheck shell=bash disable=SC2034,SC2154 # `folder` and `slot` are from attempt.sh.
# Slurm can end only a whole pack, so a pass takes a point out of one by a line in a file. See cluster/packs.sh.
source shared_files.sh

# is_dropped HOW: by `cancel`, which also ends a point that runs, by `withdraw`, or if empty by either.
is_dropped() {
    local lines file=$folder/dropped.$SLURM_ARRAY_TASK_ID
    exists "$file" && mapfile -t lines <"$file" && [[ " ${lines[*]} " == *" $slot:$1"* ]]
}
