# shellcheck shell=bash disable=SC2154 # Its variables are the recipe's.
# For `copy_files: false`: the work folder shows the shipped files by links, as few as will do.

# The tree's folders are closed too, or work that wrote into one would write into that of every other job.
link_files() {
    local entry
    [[ ! -w $files ]] || chmod -R a-w "$files"
    for entry in "${outputs[@]}"; do open_folders "${entry#*=}" || return; done
    link_entries "$files" "$workdir"
}

# open_folders PATH: the shipped folders that it is or lies in become the job's own, so that it can be written.
open_folders() {
    local rest=${1#"$workdir"/}/ inner=''
    [[ $1 == "$workdir"/* ]] || return 0
    while [[ $rest && -d $files$inner/${rest%%/*} ]]; do
        inner+=/${rest%%/*} rest=${rest#*/}
        [[ ! -L $workdir$inner ]] || rm -f "$workdir$inner"
        mkdir -p "$workdir$inner" || return
    done
}

# link_entries FROM TO: links what TO lacks, also in the folders that both have. Other tasks may be doing the same.
link_entries() {
    local entry target lacking=()
    shopt -s nullglob dotglob
    for entry in "$1"/*; do
        target=$2/${entry##*/}
        if [[ ! -e $target && ! -L $target ]]; then
            lacking+=("$entry")
        elif [[ -d $entry && -d $target && ! -L $target ]]; then
            link_entries "$entry" "$target" || return
        fi
    done
    while ((${#lacking[@]})); do
        ln -s -t "$2" -- "${lacking[@]:0:500}" 2>/dev/null
        for entry in "${lacking[@]:0:500}"; do exists "$2/${entry##*/}" || return; done
        lacking=("${lacking[@]:500}")
    done
}

# unlink_entries FROM TO: takes back the links of an earlier attempt, where this one is to have copies.
unlink_entries() {
    local entry target
    shopt -s nullglob dotglob
    for entry in "$1"/*; do
        target=$2/${entry##*/}
        if [[ -L $target && $target -ef $entry ]]; then
            rm -f "$target"
        elif [[ -d $entry && -d $target ]]; then
            unlink_entries "$entry" "$target"
        fi
    done
}
