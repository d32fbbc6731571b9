#!/bin/bash
# with-own-network.sh COMMAND...: runs it where there is only loopback, and the sandbox's nodes have an address.
# PyTorch's ranks find each other by a node's name, and listen on every interface.
set -eu

if [[ ${1-} != --inside ]]; then
    [[ $EUID == 0 && $(type -P ip) ]] || { echo "This needs root, and ip from iproute2." >&2 && exit 1; }
    exec unshare --net --mount "$0" --inside "$@"
fi
ip link set lo up
ip address add 127.0.0.2/32 dev lo # With only 127.0.0.1, getaddrinfo takes the host for one without IPv4.
hosts=$(mktemp)
echo "127.0.0.1 localhost $HOSTNAME n1 n2" >"$hosts"
chmod 644 "$hosts"
mount --bind "$hosts" /etc/hosts
rm "$hosts"
exec "${@:2}"
