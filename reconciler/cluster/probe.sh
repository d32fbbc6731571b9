# shellcheck shell=bash
# probe.sh VERB ARGS...: what `doctor` tries on the login node. It leaves nothing behind.

# missing COMMAND...: those that are not on the PATH.
missing() {
    local name
    for name; do command -v "$name" >/dev/null || echo "$name"; done
}

nearest_folder() {
    there=$1
    until [[ -e $there || -L $there || $there != */* ]]; do there=${there%/*}; done
}

# folder PATH: writes and links a file in it, or where it would be made. Prints the free bytes and the file system.
folder() {
    nearest_folder "$1"
    trial=$(mktemp "$there/.doctor.XXXXXX") || exit 1
    trap 'rm -f -- "$trial" "$trial.link"' EXIT
    head -c 4096 /dev/zero >"$trial" && sync "$trial" || exit 1
    ln -- "$trial" "$trial.link" || exit 2
    stat --file-system --format='%a %S %T' -- "$there/"
}

# make_trial_folder PATH: prints the path of a new folder in it, or where it would be made.
make_trial_folder() {
    nearest_folder "$1"
    trial=$(mktemp -d "$there/.doctor.XXXXXX") && : >"$trial/from-login" && echo "$trial"
}

store() { cat >"$1"; }

# Opening the folder first makes NFS look again.
report() { true <"$1" && cat "$1/report"; }

remove() { rm -rf -- "$@"; }

"$@"
