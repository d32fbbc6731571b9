# shellcheck shell=bash disable=SC2154 # `inspect` and `is_whole` are in builds.sh.
# activate.sh VERB FOLDER: in a job, makes sure of an environment, or prints the bash that makes it active. It needs no network.

readonly PURGED=75 # The exit code for what another build will mend. See `check_packages` in the wrapper.

# fail WORDS [CODE]
fail() {
    echo "reconciler: $1" >&2
    exit "${2-1}"
}

# A new one may take a minute to show on this node. A short rebuild costs less than the job's place in the queue.
await_build() {
    while inspect "$1" && [[ $state != ready ]]; do
        if [[ $state == building ]]; then ((SECONDS < 300)); else ((number == 0 && SECONDS < 60)); fi || return
        ls -- "${1%/*}" "$1" &>/dev/null
        sleep 2
    done
}

check() {
    local machine again="so the work was not started. The next pass builds them again, and resubmits this job."
    local other="Set \`packages: {build: job}\`, and run \`reconciler retry\`."
    await_build "$1" || fail "its packages are gone from $1, $again" "$PURGED"
    read -r machine <"$build/ready"
    [[ $machine == "$(uname -m)" ]] || fail "its packages were built for $machine, and this node is $(uname -m). $other"
    is_whole && return
    [[ $missing != /* ]] || fail "this node lacks $missing, the Python that its packages were built with. $other"
    fail "its packages have lost $build/$missing, $again" "$PURGED"
}

activation() {
    inspect "$1"
    [[ $state == ready ]] || fail "its packages are gone from $1. \`reconciler retry\` builds them again."
    cat "$build/activate.sh"
}

"$@"
