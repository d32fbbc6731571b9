#!/bin/bash
# with-containers.sh COMMAND...: runs it with Apptainer and Podman on the PATH, or says how to get them.
set -eu

needs() {
    echo "The container tests need $1" >&2
    exit 1
}

type -P podman >/dev/null || needs "Podman: apt-get install podman runc"
if ! type -P apptainer >/dev/null; then
    # Not in the checkout, which the jobs' user may be unable to enter.
    prefix=${APPTAINER_PREFIX:-/var/tmp/reconciler-apptainer-$UID}
    [[ -e $prefix ]] && [[ ! -O $prefix ]] && needs "a folder of yours for Apptainer: set APPTAINER_PREFIX"
    if [[ ! -x $prefix/bin/apptainer ]]; then
        type -P micromamba >/dev/null || needs "Apptainer on the PATH, or micromamba to get it from conda-forge"
        micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge apptainer
    fi
    PATH=$PATH:$prefix/bin
fi
exec "$@"
