# shellcheck shell=bash
# storage.sh VERB ARGS...: the project's files on the cluster's shared file system.
shopt -s nullglob

# refresh FOLDER...: NFS goes on for a minute saying that a file is missing, unless its folder is opened anew.
refresh() {
    local folder
    for folder; do true <"$folder"; done 2>/dev/null
}

# survey ROOT: the time, the user, their home, the heartbeat, whether any job has a folder, and who has secrets.
survey() {
    local root=${1/#\~/$HOME} beat='' some secrets
    refresh "${root%/*/*/*}" "${root%/*/*}" "${root%/*}" "$root"
    [[ -r $root/heartbeat ]] && read -r beat <"$root/heartbeat"
    # shellcheck disable=SC2012 # Only whether there is any name matters, and a glob would read and sort them all.
    some=$(ls -U "$root/attempts" 2>/dev/null | head -n 1) secrets=("$root"/secrets/*)
    printf '%(%s)T\n' -1
    printf '%s\n' "$(id -un)" "$HOME" "$beat" "$some" "${secrets[*]##*/}"
}

# records ROOT: the claim and the record of each ticket on stdin. One that is there but unreadable is a failure.
records() {
    local tickets
    local -A lacking=()
    mapfile -t tickets < <(cat)
    [[ ! -e $1/attempts || -x $1/attempts ]] || exit 1
    refresh "$1" "$1/attempts"
    print_records "$1/attempts" "${tickets[@]}"
    ((${#lacking[@]} == 0)) || print_folds "$1/attempts/folded"
    echo @end
}

# print_records FOLDER TICKET...: adds to `lacking` the tokens of those that have none.
print_records() {
    local ticket token='' claim record claimant lines
    for ticket in "${@:2}"; do
        [[ ${ticket%/*} == "$token" ]] || refresh "$1/${ticket%/*}"
        token=${ticket%/*} claim=$1/${ticket/\//\/claim.} record=$1/${ticket/\//\/record.} lines=()
        [[ -e $record ]] || lacking[$token]=1
        [[ -e $claim ]] || continue
        read -r claimant <"$claim" || [[ -r $claim ]] || exit 1
        [[ ! -e $record ]] || mapfile -t lines <"$record" || exit 1
        printf '%s\n' "@ $ticket $claimant" "${lines[@]}" || exit
    done
}

# print_folds FOLDER: those that have a token of `lacking`. The first line of each lists its tokens.
print_folds() {
    local fold token tokens
    refresh "$1"
    for fold in "$1"/records.*; do
        read -ra tokens <"$fold" || exit
        for token in "${tokens[@]}"; do
            [[ ${lacking[$token]-} ]] || continue
            tail -n +2 "$fold" && break || exit
        done
    done
}

# fold ROOT NAME COUNT: gathers the records of so many tickets on stdin, and their recipes, from which a later attempt
# may repeat the work. They are on disk when this succeeds.
fold() {
    local ticket tickets recorded=() recipes=()
    local -A tokens=() lacking=()
    mapfile -t tickets < <(cat)
    ((${#tickets[@]} == $3)) && cd "$1/attempts" || exit
    # Another gc may have deleted some of these since it folded them.
    [[ ! -e folded/records.$2 ]] || exit 0
    for ticket in "${tickets[@]}"; do
        [[ ${tokens[${ticket%/*}]-} ]] || recipes+=("${ticket%/*}"/recipes.*)
        tokens[${ticket%/*}]=1
        [[ ! -e ${ticket/\//\/record.} ]] || recorded+=("$ticket")
    done
    draft=folded/.draft.$HOSTNAME.$BASHPID
    trap 'rm -f "$draft".*' EXIT
    { echo "${!tokens[*]}" && print_records . "${recorded[@]}"; } >"$draft.records" &&
        printf '%s\n' "${recipes[@]}" | tar -c -f "$draft.recipes" -T - && sync "$draft".* "folded/rows.$2" || exit
    [[ -e folded/records.$2 ]] || { mv "$draft.recipes" "folded/recipes.$2" && mv "$draft.records" "folded/records.$2"; } || exit
    sync folded
}

# claimed ROOT: a line for each attempt's folder, with its name and the slots that have a claim. A job that came by
# REST alone brings its recipe along, so only its folder keeps it from working again, and that is left out.
claimed() {
    local folder claims brought
    for folder in "$1"/attempts/*/; do
        claims=("$folder"claim.*) brought=("$folder"unpacked.*) folder=${folder%/}
        ((${#brought[@]})) || echo "${folder##*/}" "${claims[@]##*/claim.}"
    done
}

# Of the paths on stdin, prints the positions of those that are not there. The others are in use again, so they are
# made as young as a new copy would be: a purge of old files must not take them while their job is queued.
absent() {
    local paths i present=()
    mapfile -d '' paths < <(cat)
    for i in "${!paths[@]}"; do
        if [[ -e ${paths[i]} ]]; then present+=("${paths[i]}"); else echo "$i"; fi
    done
    for ((i = 0; i < ${#present[@]}; i += 1000)); do touch -c -- "${present[@]:i:1000}" 2>/dev/null; done
    return 0
}

# unpack FOLDER: a tar archive from stdin. Each file is linked into place, so that no job ever sees a part of one.
# Its file .folders, if it has one, lists folders to make.
unpack() {
    local folders=() here=./
    mkdir -p "$1" && stage=$(mktemp -d "$1/.incoming.XXXXXX") || exit
    trap 'wait; rm -rf "$stage"' EXIT
    tar -x -m --no-same-owner -f - -C "$stage" && rm "$stage/.whole" || exit
    [[ ! -e $stage/.folders ]] || { eval "folders=($(<"$stage/.folders"))" && rm "$stage/.folders"; } || exit
    (cd "$1" && make_folders "${folders[@]/#"$1/"/$here}") & # mkdir walks each path from its start.
    # A new attempt's folder moves whole, which is quicker. One that is there already stays behind, and is merged.
    (cd "$stage/attempts" && mkdir -p "$1/attempts" && mv -n -- * "$1/attempts") 2>/dev/null
    cp -Rlf "$stage"/* "$1" 2>/dev/null || move_each "$stage" "$1" || exit
    wait $!
}

# For a file system without links. A copy could be cut short by a full disk, and would then pass for the whole file.
move_each() (
    shopt -s globstar dotglob
    for path in "$1"/**/*; do
        target=$2${path#"$1"}
        if [[ -d $path ]]; then
            mkdir -p "$target"
        else
            [[ $path -ef $target ]] || mv -f "$path" "$target"
        fi || exit
    done
)

# make_folders FOLDER...: one that may not be made is its own job's fault, but a full disk would fail them all.
make_folders() {
    local path said wanted=()
    for path; do
        [[ -d $path || ($path == */./* && ! -d ${path%%/./*}) ]] || wanted+=("$path")
    done
    while ((${#wanted[@]})); do
        said=$(LC_ALL=C mkdir -p -- "${wanted[@]:0:1000}" 2>&1)
        [[ $said != *'No space left'* && $said != *'quota exceeded'* ]] || { echo "$said" >&2 && exit 1; }
        wanted=("${wanted[@]:1000}")
    done
    return 0
}

# retire ROOT SURELY: marks the slots on each line "TOKEN LIST SLOT... ." of stdin, so that a job which turns up with
# one does no work. Its folder may not be there yet: a slow pass could still be about to ship and submit it.
retire() {
    local line lines list slots slot folder failed=''
    mapfile -t lines < <(cat)
    for line in "${lines[@]}"; do
        [[ $line =~ ^([^ ]+)\ ([^ ]+)\ (.+)\ \.$ ]] || { failed=1 && continue; } # It was cut short.
        folder=$1/attempts/${BASH_REMATCH[1]} list=${BASH_REMATCH[2]} slots=${BASH_REMATCH[3]}
        if [[ $slots == *' '* ]] && reads_lists "$folder"; then
            write_whole "$folder/retired/$list" "$slots" || failed=1
        else
            [[ -d $folder ]] || mkdir -p "$folder"
            for slot in $slots; do : >>"$folder/retired.$slot" || failed=1; done
        fi
    done
    [[ ! $failed || ! $2 ]]
}

# Whether every wrapper that was sent with this folder's token reads lists. That of the first release does not.
reads_lists() {
    local all=("$1"/recipes.*) later=("$1"/recipes.2.*)
    ((${#later[@]} > 0 && ${#later[@]} == ${#all[@]}))
}

# write_whole FILE LINE: its name follows from its content, so one that is there is right.
write_whole() {
    local draft=${1%/*}/.draft.$HOSTNAME.$BASHPID
    [[ -e $1 ]] || { mkdir -p "${1%/*}" && echo "$2" >"$draft" && mv "$draft" "$1"; } || { rm -f "$draft" && false; }
}

# tails BYTES FILE...: the end of each file, closed by a NUL.
tails() {
    local file
    for file in "${@:2}"; do
        tail -c "$1" -- "$file" 2>/dev/null | tr -d '\0'
        printf '\0'
    done
}

# rows ROOT: every copy of ledger rows that was left beside a job, each closed by a NUL.
rows() {
    local file
    for file in "$1"/attempts/*/rows.*; do printf '%s\n\0' "$(<"$file")"; done
}

# Removes the files on stdin, and the folders there that are empty by then.
sweep() {
    local paths i
    mapfile -d '' paths < <(cat && printf .)
    unset 'paths[-1]' # That dot, or a path that was cut short.
    for ((i = 0; i < ${#paths[@]}; i += 500)); do rm -fd -- "${paths[@]:i:500}" 2>/dev/null; done
    return 0
}

forget() { rm -f -- "$@"; }

"$@"
