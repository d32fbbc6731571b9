# shellcheck shell=bash disable=SC2154 # settings.sh and build.sh set these.
# Installs a uv.lock or a requirements.txt, with the cluster's uv or else one of our own.

find_uv() {
    uv=$(type -P uv) && return
    uv=$tools/uv
    "$uv" --version &>/dev/null || fetch_uv
}

# By pip, which knows the site's index. Builds may race here, so it is moved into place whole.
fetch_uv() {
    local pip=(python3 -m pip) into=$build/scratch/uv
    say "this cluster has no uv, so one goes to $uv."
    if ! "${pip[@]}" --version &>/dev/null; then
        python3 -m venv "$build/scratch/pip" || fail "there is neither uv nor pip here. Load one by \`modules\`, or put uv at $uv."
        pip=("$build/scratch/pip/bin/python" -m pip)
    fi
    PIP_REQUIRE_VIRTUALENV=0 PIP_USER=0 "${pip[@]}" install --quiet --disable-pip-version-check --no-cache-dir \
        --only-binary :all: --target "$into" ${UV_DEFAULT_INDEX:+--index-url "$UV_DEFAULT_INDEX"} 'uv>=0.5,<1'
    mkdir -p "$tools"
    cp "$into/bin/uv" "$uv.$HOSTNAME.$$"
    mv -f "$uv.$HOSTNAME.$$" "$uv"
}

prepare_uv() {
    follow_pip_config
    find_uv
    # A cache that outlived the build could be half purged by the next, and would double the files under quota.
    [[ ${UV_CACHE_DIR-} ]] || export UV_CACHE_DIR=$build/scratch/cache UV_LINK_MODE=hardlink
    export UV_PYTHON_INSTALL_DIR=${UV_PYTHON_INSTALL_DIR:-$tools/python} # The nodes may have no home folder.
    export UV_CONCURRENT_INSTALLS=${UV_CONCURRENT_INSTALLS:-4} UV_CONCURRENT_BUILDS=${UV_CONCURRENT_BUILDS:-2}
    ((${#modules[@]} == 0)) || export UV_PYTHON_PREFERENCE=${UV_PYTHON_PREFERENCE:-system}
    unset UV_PROJECT UV_SYSTEM_PYTHON UV_LOCKED UV_FROZEN
    run_uv venv --quiet ${python:+--python "$python"} "$@" "$environment"
    ln -s "$uv" "$environment/bin/uv"
}

# uv cannot do without flock in its cache, which some shared file systems lack. A node's own disk has it.
run_uv() {
    "$uv" "$@" && return
    [[ $(<"$build/log") == *'ould not acquire lock'* && $UV_CACHE_DIR != "$local_cache" ]] || return 1
    say "uv cannot lock files in $UV_CACHE_DIR, so its cache moves to $local_cache."
    mkdir -m 700 "$local_cache"
    export UV_CACHE_DIR=$local_cache UV_LINK_MODE=copy
    "$uv" "$@"
}

install_requirements() {
    local pinned=()
    prepare_uv --no-project
    if fetch_pins; then pinned=(--constraint .pins.txt); fi
    run_uv pip install --python "$environment" "${index_options[@]}" "${pinned[@]}" --requirement "./$file"
}

install_lock() {
    local wanted=("${extras[@]/#/--extra=}")
    cd "$(dirname "./$file")" || exit
    prepare_uv
    if ! site_has_index; then
        UV_PROJECT_ENVIRONMENT=$environment run_uv sync --frozen --python "$environment/bin/python" \
            --no-install-workspace "${own_names[@]/#/--no-install-package=}" "${wanted[@]}"
        return
    fi
    # The lock's own addresses would pass the site's index by. Its hashes see to it that the same files come from there.
    run_uv export --quiet --frozen --no-emit-workspace "${own_names[@]/#/--no-emit-package=}" "${wanted[@]}" \
        --output-file "$build/scratch/locked.txt" >/dev/null
    run_uv pip install --python "$environment" --no-deps --no-sources --index-strategy unsafe-best-match \
        "${index_options[@]}" "${indexes[@]/#/--index=}" "${links[@]/#/--find-links=}" --requirement "$build/scratch/locked.txt"
}

site_has_index() {
    local file
    [[ ${UV_DEFAULT_INDEX-}${UV_INDEX_URL-}${index_options[*]} ]] && return
    for file in /etc/uv/uv.toml "${XDG_CONFIG_HOME:-$HOME/.config}/uv/uv.toml" "${UV_CONFIG_FILE-}"; do
        [[ -r $file && $(<"$file") == *index* ]] && return
    done
    return 1
}

# `uv run` then uses the environment as it is, and asks no index.
uv_activation() { printf 'export VIRTUAL_ENV=%q UV_PROJECT_ENVIRONMENT=%q UV_NO_SYNC=1\n' "$environment" "$environment"; }
