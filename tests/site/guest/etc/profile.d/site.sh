# shellcheck shell=bash disable=SC1090
# Lmod, as its own profile sets it up: BASH_ENV makes every bash script read it again.
export MODULEPATH=/etc/lmod/modules BASH_ENV=/usr/share/lmod/lmod/init/bash
[ -z "${BASH_VERSION:-}" ] || . "$BASH_ENV"
