#!/bin/bash
# with-bash.sh BASH COMMAND...: runs it where this other bash takes the place of the system's.
set -eu

if [[ ${1-} != --inside ]]; then
    [[ $EUID == 0 ]] || { echo "This needs root." >&2 && exit 1; }
    exec unshare --mount "$0" --inside "$@"
fi
mount --bind "$2" /bin/bash
exec "${@:3}"
