# shellcheck shell=bash disable=SC2034 # `inspect` sets variables for the programs that include it.
# How an environment stands. Its folder holds a folder for each build, numbered from 1, and only the newest counts.
#
# A build is claimed by giving a folder the next number, which only one pass can do, on any file system. So there is no
# lock to hold or to break, and a build never writes where a job may be reading.

readonly SILENCE=90 # Seconds without a sign of life after which a build on another host has died.

# inspect FOLDER: sets `number`, `build` (its folder) and `state`.
inspect() {
    local each is_alive=''
    number=0
    for each in "$1"/[1-9]*; do
        each=${each##*/}
        if [[ $each =~ ^[0-9]+$ ]] && ((each > number)); then number=$each; fi
    done
    build=$1/$number
    ls -- "$build" &>/dev/null # On NFS, this shows files that another node has just made.
    # A builder records its end before it leaves, so one that is gone and has no record afterwards was killed.
    builder_lives && is_alive=1
    if [[ -e $build/ready && -e $build/activate.sh && -e $build/contents ]]; then
        state=ready
    elif [[ -e $build/failed ]]; then
        state=failed
    elif [[ -e $build/killed ]]; then
        state=killed
    elif [[ $is_alive ]]; then
        state=building
    elif [[ -e $build/alive ]]; then
        state=killed
    else
        state=absent
    fi
}

builder_lives() {
    local when host pid now queued
    { read -r when host pid <"$build/alive"; } 2>/dev/null || return 1
    if [[ $host == "$HOSTNAME" && $pid && -d /proc/self ]]; then
        [[ -e /proc/$pid/cwd ]] || return 1
    fi
    printf -v now '%(%s)T' -1
    ((now - when < SILENCE)) && return 0
    [[ -s $build/job ]] || return 1
    # It may be waiting in the queue. When Slurm does not answer, nothing is known against it.
    queued=$(unset "${!SQUEUE_@}" && timeout 30 squeue --all --noheader --name="$(<"$build/job")" --format=%i) || return 0
    [[ $queued ]]
}

# A purge takes old files one by one, and leaves their folders. Sets `missing` to one that the inspected build has lost.
is_whole() {
    local paths
    missing=contents
    cd "$build" && mapfile -d '' paths <contents || return
    for missing in "${paths[@]}"; do [[ -e $missing ]] || return; done
}
