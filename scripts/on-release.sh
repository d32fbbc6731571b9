#!/bin/bash
# Run this project's Python beside the Slurm of a Debian release, in a chroot that is built on first use.
#
#   scripts/on-release.sh bookworm|trixie|forky PYTHON_ARGUMENTS...
#
# It needs root and debootstrap. The chroots stay in $CHROOTS. Their mounts exist only for the command, so they are
# plain folders that `rm -r` removes. RECONCILER_* and PIP_* reach the command, and no other variable does.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
script=$(realpath "$0")
checkout=${script%/*/*} release=${1:-}
root=${CHROOTS:-/var/tmp/reconciler-matrix}/$release
packages=(
    slurmctld slurmd slurm-client slurmdbd slurmrestd slurm-wlm-{mysql,jwt}-plugin munge mariadb-{server,client}-core
    openssh-{server,client} libnss-wrapper git python3-venv ca-certificates openssl procps tcsh zsh
)

fail() { echo "on-release: $*" >&2 && exit 1; }

# Only a debootstrap that reached its end removes its own folder.
build() {
    [[ -e $root/usr/sbin/slurmctld && ! -e $root/debootstrap ]] && return
    command -v debootstrap >/dev/null || fail "debootstrap is missing. Run: scripts/apt-install.sh debootstrap"
    [[ ! -e $root ]] || fail "$root is not a finished chroot. Remove it, and run again."
    echo "on-release: building $root" >&2
    mkdir -p "${root%/*}"
    # An older debootstrap does not know the newer releases by name. All of them use the script of sid.
    debootstrap --variant=minbase --force-check-gpg --include="$(IFS=, && echo "${packages[*]}")" \
        "$release" "$root" "${MIRROR:-http://deb.debian.org/debian}" sid >"$root.log" || fail "see $root.log"
}

inside() {
    local name settings=(PATH=/opt/venv/bin:/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 PYTHONPYCACHEPREFIX=/var/cache/python)
    for name in "${!RECONCILER_@}" "${!PIP_@}"; do settings+=("$name=${!name}"); done
    chroot "$root" env -i -C /src "${settings[@]}" ${PIP_CERT:+PIP_CERT=/opt/pip.crt} "$@"
}

install_project() {
    cmp -s "$checkout/pyproject.toml" "$root/opt/venv/pyproject.toml" && return
    [[ ! ${PIP_CERT-} ]] || cp "$PIP_CERT" "$root/opt/pip.crt"
    inside /usr/bin/python3 -m venv /opt/venv
    inside pip install --quiet --disable-pip-version-check --editable . pytest pytest-timeout pytest-xdist hypothesis
    cp "$checkout/pyproject.toml" "$root/opt/venv/"
}

[[ $release =~ ^[a-z]+$ ]] || fail "usage: $0 bookworm|trixie|forky PYTHON_ARGUMENTS..."
((EUID == 0)) || fail "a chroot needs root."
if [[ ! ${ON_RELEASE_UNSHARED-} ]]; then
    build
    ON_RELEASE_UNSHARED=1 exec unshare --mount --propagation private "$script" "$@"
fi
mkdir -p "$root/src"
mount --bind "$checkout" "$root/src"
for folder in dev proc sys; do mount --rbind "/$folder" "$root/$folder"; done
cp /etc/hosts /etc/resolv.conf "$root/etc/"
install_project
inside python "${@:2}"
