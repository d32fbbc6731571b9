# shellcheck shell=bash disable=SC2154 # `inspect` is in builds.sh.
# activate.sh FOLDER: in a job, prints the bash that makes an environment active. It needs no network.

fail() {
    echo "reconciler: $1" >&2
    exit 1
}

# A pass that finds a queued job's environment purged builds it again. A new one may take a minute to show on this node.
await_build() {
    local patience=60
    while inspect "$1" && [[ $state != ready ]]; do
        [[ $state == building ]] || { [[ $state == absent ]] && ((patience -= 2)); } || return 1
        ls -- "${1%/*}" "$1" &>/dev/null
        sleep 2
    done
}

await_build "$1" || fail "its packages are gone from $1. \`reconciler retry\` builds them again."
read -r machine <"$build/ready"
[[ $machine == "$(uname -m)" ]] ||
    fail "its packages were built for $machine, and this node is $(uname -m). Set \`packages: {build: job}\`."
[[ ! -L $build/env/bin/python || -x $build/env/bin/python ]] ||
    fail "this node lacks $(readlink "$build/env/bin/python"). Load Python by \`modules\`, or set \`packages: {build: job}\`."
cat "$build/activate.sh"
