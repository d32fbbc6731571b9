#!/bin/bash -p
# batch.sh RECIPES
# The batch script of every job. The controller stores it and sends it to a node each time, so it only finds the wrapper.
# programs.py fills in the name. It sets no variable, since any might be one of the user's.
[[ $- == *p* ]] || exec "$BASH" -p "$0" "$@"

# Files that were written on another node can take a while to show here. Until then, a checkpoint signal must not kill.
trap : USR1 USR2
set -- "${1%/*/*/*}/bin/@WRAPPER@" "$1" 60
until [[ -e $1 ]]; do
    if (($3 == 0)); then
        echo "reconciler: $1 is not there. Is the root of reconciler on a file system that this node shares?" >&2
        exit 1
    fi
    command -p ls "${1%/*}" "${1%/*/*}" &>/dev/null
    command -p sleep 1
    set -- "$1" "$2" $(($3 - 1))
done
# A second bash would find some of the variables changed by this one.
# shellcheck disable=SC1090 # It is checked by itself.
source "$1" "$2"
