# shellcheck shell=bash disable=SC2154 # settings.sh and build.sh set these.
# Installs an environment.yml, with micromamba or else the site's mamba or conda. Each reads the site's .condarc.

install_conda() {
    local program
    program=$(PATH=$PATH:$tools type -P micromamba || type -P mamba || type -P conda) ||
        program=${MAMBA_EXE:-${CONDA_EXE-}}
    [[ $program ]] || fail "there is no micromamba, mamba or conda here. Load one by \`modules\`, or put micromamba in $tools."
    # A cache that outlived the build could be half purged by the next, and it is locked by flock.
    export CONDA_PKGS_DIRS=${CONDA_PKGS_DIRS:-$build/scratch/cache} MAMBA_USE_LOCKFILES=false CONDA_ALLOW_SOFTLINKS=false
    export MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$build/scratch/mamba} CONDA_REGISTER_ENVS=false
    # pip must not take for installed what lies in ~/.local, or what a module brings.
    export PYTHONNOUSERSITE=1 PIP_NO_CACHE_DIR=1 PIP_USER=0 PIP_REQUIRE_VIRTUALENV=0
    unset PYTHONPATH
    cd "$(dirname "./$file")" || exit
    if fetch_pins; then add_pins "./${file##*/}"; fi
    "$program" env create --yes --prefix "$environment" --file "./${file##*/}"
}

# The installers share no option for pins. The file is ours, and is JSON.
add_pins() {
    local text pin pinned='' conda='"dependencies": [' pip='"pip": ['
    while read -r pin; do pinned+="\"$pin\", "; done <"$pins/conda"
    text=$(<"$1")
    text=${text/"$conda"/"$conda$pinned"}
    echo "${text/"$pip"/"$pip\"-c .pins.txt\", "}" >"$1"
}

conda_activation() {
    local script
    printf 'export CONDA_PREFIX=%q\n' "$environment"
    ((${#variables[@]} == 0)) || printf 'export %q\n' "${variables[@]}"
    for script in "$environment"/etc/conda/activate.d/*.sh; do
        [[ ! -e $script ]] || printf 'source %q || true\n' "$script"
    done
}
