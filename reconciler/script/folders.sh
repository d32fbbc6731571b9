# shellcheck shell=bash disable=SC2154 # Its variables are the recipe's.
# Makes the folders that the work needs, and puts its shipped files there.
source shared_files.sh
source links.sh
source tools.sh

make_folders() {
    run_tool mkdir -p "$state" "$workdir" ${mark:+"${mark%/*}"} || return
    [[ ! $link ]] || run_tool ln -sfn "$workdir" "$link" || return
    [[ ! $files ]] || sheltered place_files
}

place_files() {
    await_file "$files.list"
    { [[ -d $files ]] && is_whole "$files"; } || assemble_files || return
    [[ $make_workdir ]] || return 0
    if [[ $links_files ]]; then
        link_files
    else
        { [[ -e $workdir.ready ]] && is_whole "$workdir"; } || copy_files
    fi
}

# A purge deletes old files and leaves their folders, so a folder that is there may lack some.
is_whole() {
    local _ path
    while IFS= read -rd '' _ && IFS= read -rd '' path; do
        [[ -e $1/$path ]] || return
    done <"$files.list"
}

# Makes the read-only tree, or what it lacks. A new one appears whole, so the tasks of an array can do this side by side.
assemble_files() {
    local blob path draft=$files.$ref.$own_pid
    mkdir -p "$draft" || return
    while IFS= read -rd '' blob && IFS= read -rd '' path; do
        [[ ! -e $files/$path ]] || continue
        path=$draft/$path blob=${files%/*/*}/blobs/$blob
        await_file "$blob" "$blob is not there. If a purge took it while the job was queued, a retry sends it again."
        [[ -d ${path%/*} ]] || mkdir -p "${path%/*}"
        ln "$blob" "$path" 2>/dev/null || [[ -e $path ]] || cp -p "$blob" "$path" || return
    done <"$files.list"
    mv -T "$draft" "$files" 2>/dev/null && return
    is_whole "$files" && rm -rf "$draft" && return
    reopen "$files"
    merge "$draft" "$files"
}

# reopen FOLDER: a job that links to the tree has made its folders read-only. Its files must stay so.
reopen() {
    [[ ! -w $1 ]] || return 0
    shopt -s globstar dotglob
    chmod u+w -- "$1"/**/
}

copy_files() {
    local draft=$workdir.$ref.$own_pid
    cp -R --reflink=auto "$files" "$draft" && chmod -R u+w "$draft" || return
    unlink_entries "$files" "$workdir"
    merge "$draft" "$workdir"
    : >"$workdir.ready"
}

# merge DRAFT FOLDER: adds the files that the folder lacks. They are linked into place, so no task sees a part of one.
merge() {
    cp -Rln "$1/." "$2" 2>/dev/null || cp -Rn "$1/." "$2"
    rm -rf "$1"
}
