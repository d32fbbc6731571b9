# shellcheck shell=bash
# python.sh VERB FOLDER COPY: a private copy of reconciler, in the virtual environment FOLDER/copies/COPY.
shopt -s nullglob
folder=$2 copy=$2/copies/$3
unset PYTHONPATH PYTHONHOME PIP_USER PIP_TARGET PIP_PREFIX

works() { "$copy/bin/python" -I -m reconciler --version &>/dev/null; }

with_python() {
    "$1" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || return
    rm -rf "$copy"
    "$1" -I -m venv "$copy" >&2
}

fetched_by_uv() {
    command -v uv >/dev/null || return
    rm -rf "$copy"
    UV_PYTHON_INSTALL_DIR=$folder/python uv venv --quiet --no-project --seed --python '>=3.11' "$copy"
}

fetched_by() {
    command -v "$1" >/dev/null || return
    rm -rf "$folder/python"
    "$1" create --yes --quiet --prefix "$folder/python" --override-channels --channel conda-forge 'python=3.12' >&2 &&
        with_python "$folder/python/bin/python"
}

# Prints the version of the Python that was found or fetched.
prepare() {
    local python tool
    for python in python3 python3.{14,13,12,11} python "$folder/python/bin/python" ''; do
        [[ $python ]] && with_python "$python" && break
    done
    for tool in uv micromamba mamba conda; do
        [[ ! $python ]] || break
        if [[ $tool == uv ]]; then fetched_by_uv; else fetched_by "$tool"; fi && python=$tool
    done
    [[ $python ]] && "$copy/bin/python" --version
}

# install FLAGS...: the wheels of a tar archive on stdin, and what reconciler needs beside them.
install() {
    rm -rf "$copy/wheels"
    mkdir "$copy/wheels" && tar -x -m --no-same-owner -f - -C "$copy/wheels" || exit
    "$copy/bin/python" -I -m pip install --quiet --disable-pip-version-check --no-cache-dir --no-input --retries 1 \
        --find-links "$copy/wheels" "$@" "$copy"/wheels/slurm_reconciler-*.whl </dev/null || exit
    rm -rf "$copy/wheels"
    "$copy/bin/python" -I -m reconciler --version
}

# Keeps this copy and the one before it, which a pass may still be running from.
prune() {
    local other newest=''
    touch "$copy"
    for other in "$folder"/copies/*; do
        [[ $other == "$copy" || ($newest && $newest -nt $other) ]] || newest=$other
    done
    for other in "$folder"/copies/*; do
        [[ $other == "$copy" || $other == "$newest" ]] || rm -rf "$other"
    done
}

"$1" "${@:4}"
