# shellcheck shell=bash
# What pulling an image takes under any runtime.
source say.sh

# Registries throttle, and drop connections, when many nodes ask at once.
with_retries() {
    local pause
    for pause in 2 10 30; do
        "$@" && return
        say "the image could not be pulled; trying again in about $pause s"
        sleep $((pause + RANDOM % pause))
    done
    "$@"
}

has_credentials() { [[ ${REGISTRY_USERNAME-} && ${REGISTRY_PASSWORD-} ]]; }
