# shellcheck shell=bash disable=SC2154
# manage.sh VERB ARGS...: installs and removes the controller, on the login node. Before this come chain.sh and its
# settings. What only the owner may read is in the folder `private`.
private=$folder/private clone=$folder/private/clone

fail() {
    echo "$*" >&2
    exit 1
}

make_folders() { mkdir -p "$private" && chmod 700 "$private" || exit; }

# ready_clone SSH: with SSH, the command that git connects with, it makes and prints a key.
ready_clone() {
    command -v git >/dev/null || exit 127
    make_folders
    umask 077
    git init --quiet --template= "$clone" || exit
    git -C "$clone" config gc.autoDetach false # The end of the job would kill it.
    [[ $1 ]] || return 0
    git -C "$clone" config core.sshCommand "$1" || exit
    [[ -e $private/deploy_key ]] || ssh-keygen -q -t ed25519 -N '' -C "$name" -f "$private/deploy_key" </dev/null || exit
    cat "$private/deploy_key.pub"
}

# branches SSH: what the remote has whose URL is on stdin, where `ps` does not show a token in it.
branches() {
    [[ ! $1 ]] || export GIT_SSH_COMMAND=$1
    set_url trial || exit
    GIT_TERMINAL_PROMPT=0 LC_ALL=C timeout 45 git -C "$clone" ls-remote --symref trial HEAD 'refs/heads/*' </dev/null
}

# set_url REMOTE: from stdin, quoted as git's configuration wants it.
set_url() {
    git -C "$clone" config --replace-all include.path "$1.remote" "^$1" &&
        printf '[remote "%s"]\nurl = %s\n' "$1" "$(cat)" >"$clone/.git/$1.new" &&
        chmod 600 "$clone/.git/$1.new" && mv -f "$clone/.git/$1.new" "$clone/.git/$1.remote"
}

host_keys() { ssh-keygen -l -f "$private/known_hosts" 2>/dev/null || true; }

# What belongs to this session or this host would be wrong in a later job.
save_login() (
    unset "${!SSH_@}" "${!XDG_SESSION_@}" "${!RECONCILER_@}" "${!SRUN_@}" "${!SLURMD_@}" XDG_RUNTIME_DIR DISPLAY
    unset DBUS_SESSION_BUS_ADDRESS KRB5CCNAME HOSTNAME PWD OLDPWD SHLVL TMUX STY
    umask 077
    env -0 >"$private/environment.new" && mv -f "$private/environment.new" "$private/environment"
)

# unpack: the controller's files, from a tar archive on stdin. Each appears whole, as a job may be reading them.
unpack() {
    local file
    make_folders
    stage=$(mktemp -d "$private/incoming.XXXXXX") || exit
    trap 'rm -rf "$stage"' EXIT
    tar -x -m --no-same-owner -f - -C "$stage" && [[ -e $stage/.whole ]] && save_login || exit
    mkdir -p "$private/secrets" || exit
    for file in "$stage"/private/secrets/* "$stage/installation.json" "$stage/job.sh"; do
        [[ ! -e $file ]] || mv -f "$file" "$folder${file#"$stage"}" || exit
    done
    rm -f "$folder/removed" "$folder/started"
}

trial() { slurm sbatch --test-only "${options[@]}" --wrap=true; }

# The new job is queued before the old ones go, so that a refusal leaves the chain as it was. One that has
# begun meanwhile is left to run: its successor would take a cancellation for the end of the chain.
start() {
    local before id said
    before=$(links PENDING) || exit
    if said=$(submit 0 2>&1); then
        for id in $before; do slurm scancel --state=PENDING "$id" || true; done
    elif [[ $before && $said == *Submit* ]]; then # The queue is full. The job that waits there will do.
        slurm scontrol update JobId="${before%%$'\n'*}" StartTime=now || true
    else
        fail "$said"
    fi
}

# A job that was just queuing its successor can leave one behind, so this goes on until the queue shows none.
stop() {
    local ids
    [[ ! -d $folder ]] || : >"$folder/removed"
    while ids=$(links PENDING,CONFIGURING,RUNNING,SUSPENDED,COMPLETING) || exit 75; [[ $ids ]]; do
        ((SECONDS - began < 100)) || { echo "Job ${ids%%$'\n'*} has not ended yet." >&2 && exit 75; }
        # shellcheck disable=SC2086
        slurm scancel $ids 2>/dev/null
        sleep 0.5
    done
}

read_scrontab() {
    local table
    command -v scrontab >/dev/null || fail "There is no scrontab on this cluster."
    table=$(slurm scrontab -l 2>&1) && { [[ ! $table ]] || printf '%s\n' "$table"; } && return
    [[ $table == 'no crontab for '* ]] || fail "$table"
}

write_scrontab() {
    local table
    table=$(cat)
    [[ $table == *.end ]] || exit 1 # It was cut short.
    make_folders
    printf %s "${table%.end}" >"$private/scrontab" || exit
    if [[ -s $private/scrontab ]]; then slurm scrontab "$private/scrontab"; else slurm scrontab -r; fi >&2
}

# traces: three files, each closed by a NUL.
traces() {
    local file
    for file in installation.json last.json started; do
        cat "$folder/$file" 2>/dev/null
        printf '\0'
    done
}

log() {
    [[ -x $private ]] || fail "Only the owner can read the log."
    cat "$private/log.1" "$private/log" 2>/dev/null | tail -n "$1"
}

delete() { rm -rf "$folder"; }

began=$SECONDS
"$@"
