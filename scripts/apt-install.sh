#!/bin/bash
# Install Debian packages, as root, and leave no service running or enabled that was not before.
#
#   scripts/apt-install.sh PACKAGE...
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 LC_ALL=C
PATH=$PATH:/usr/sbin:/sbin

policy=/usr/sbin/policy-rc.d
saved_policy=$policy.before-reconciler
marker='# Written by reconciler for the length of one installation.'

# A service is enabled by a link: one to its unit for systemd, or an S link to its script for sysvinit.
enabling_links() {
    find /etc/systemd/system /etc/rc?.d -type l \( -path '/etc/systemd/*' -o -name 'S*' \) ! -lname /dev/null \
        2>/dev/null | sort || true
}

forbid_starting() {
    if [[ -e $policy || -L $policy ]] && ! grep -qsxF "$marker" "$policy"; then
        mv "$policy" "$saved_policy"
    fi
    printf '#!/bin/sh\n%s\nexit 101\n' "$marker" >"$policy"
    chmod 755 "$policy"
}

restore() {
    local link
    rm -f "$policy"
    if [[ -e $saved_policy || -L $saved_policy ]]; then
        mv "$saved_policy" "$policy"
    fi
    comm -13 <(echo "$enabled_before") <(enabling_links) | while read -r link; do
        case $link in
        /etc/systemd/*) rm "$link" ;;
        *) mv "$link" "${link%/*}/K${link##*/S}" ;;
        esac
    done
    if [[ -d /run/systemd/system ]]; then
        systemctl daemon-reload
    fi
}

enabled_before=$(enabling_links)
forbid_starting
trap restore EXIT

apt=(apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0)
"${apt[@]}" update || echo "setup: some package lists could not be updated; trying those at hand" >&2
if ! output=$("${apt[@]}" install --yes --no-install-recommends --no-upgrade --no-remove "$@" </dev/null 2>&1); then
    echo "$output" >&2
    exit 1
fi
