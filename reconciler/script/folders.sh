# shellcheck shell=bash disable=SC2154 # Its variables are the recipe's.
# Makes the folders that the work needs, and puts its shipped files there.
source shared_files.sh

make_folders() {
    mkdir -p "$state" "$workdir" || return
    [[ ! $link ]] || ln -sfn "$workdir" "$link" || return
    [[ $files ]] || return 0
    [[ -d $files ]] || assemble_files || return
    [[ ! $make_workdir || -e $workdir.ready ]] || copy_files
}

# Makes the read-only tree. It appears whole, so the tasks of an array can do this side by side.
assemble_files() {
    local blob path draft=$files.$ref.$$
    await_file "$files.list"
    while IFS= read -rd '' blob && IFS= read -rd '' path; do
        path=$draft/$path blob=${files%/*/*}/blobs/$blob
        await_file "$blob"
        [[ -d ${path%/*} ]] || mkdir -p "${path%/*}"
        ln "$blob" "$path" 2>/dev/null || [[ -e $path ]] || cp -p "$blob" "$path" || return
    done <"$files.list"
    mv -T "$draft" "$files" 2>/dev/null || rm -rf "$draft"
}

# Copies are linked into place one by one, so that no task sees a part of one.
copy_files() {
    local draft=$workdir.$ref.$$
    cp -R --reflink=auto "$files" "$draft" && chmod -R u+w "$draft" || return
    cp -Rln "$draft/." "$workdir" 2>/dev/null || cp -Rn "$draft/." "$workdir"
    rm -rf "$draft"
    : >"$workdir.ready"
}
