# shellcheck shell=bash
# probe.sh VERB ARGS...: what `doctor` tries on the login node. It leaves nothing behind.

# missing COMMAND...: those that are not on the PATH.
missing() {
    local name
    for name; do command -v "$name" >/dev/null || echo "$name"; done
}

# folder PATH: writes and links a file in it, or where it would be made. Prints the free bytes and the file system.
folder() {
    local there=$1
    until [[ -e $there || -L $there || $there != */* ]]; do there=${there%/*}; done
    trial=$(mktemp "$there/.doctor.XXXXXX") || exit 1
    trap 'rm -f -- "$trial" "$trial.link"' EXIT
    head -c 4096 /dev/zero >"$trial" && sync "$trial" || exit 1
    ln -- "$trial" "$trial.link" || exit 2
    stat --file-system --format='%a %S %T' -- "$there/"
}

"$@"
