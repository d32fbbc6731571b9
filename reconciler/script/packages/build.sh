# shellcheck shell=bash disable=SC2154,SC2034,SC2317,SC2329 # settings.sh and the other parts share variables; traps call functions.
# build.sh SOURCES TOOLS SECONDS BUILD: builds an environment in the folder BUILD, which a pass has claimed for it.
# No job uses it until `ready` is there, and that is written last.

sources=$1 tools=$2 limit=$3 build=$4 environment=$4/env
folder=${build%/*}
pins=$sources/pins.${folder##*/}.$(uname -m)
local_cache=${TMPDIR:-/tmp}/reconciler-cache.$$.$RANDOM

say() { echo "reconciler: $*"; }
fail() { say "$@" && exit 1; }

# mark NAME TEXT: no reader ever sees a part of it.
mark() { echo "$2" >"$build/.$1" && mv -f "$build/.$1" "$build/$1"; }

load_modules() {
    ((${#modules[@]})) || return 0
    set +e
    # shellcheck disable=SC1091
    type module &>/dev/null || source /etc/profile &>/dev/null
    module load "${modules[@]}" || fail "cannot load the modules ${modules[*]}."
    set -e
}

# A build that never became ready has no job that uses it.
clear_earlier_builds() {
    local other
    for other in "$folder"/[1-9]*; do
        [[ $other != *.gc && -e $other/alive ]] || continue
        if ((${other##*/} < ${build##*/})); then rm -rf "$other"/{env,scratch}; fi
    done
}

write_activation() {
    local each
    printf 'export PATH=%q:$%s PYTHONNOUSERSITE=1\n' "$environment/bin" PATH
    echo 'unset PYTHONHOME'
    if [[ $kind == conda ]]; then conda_activation; else uv_activation; fi
    for each in "${own_code[@]}"; do
        # shellcheck disable=SC2016 # The job expands these.
        printf 'export PYTHONPATH=$RECONCILER_FILES/%q${PYTHONPATH:+:$PYTHONPATH}\n' "$each"
    done
}

# A module or a login may put the site's packages on PYTHONPATH, where they would hide the versions that were asked for.
put_before_other_packages() {
    local packages order='key=lambda path: "-packages" in path and not path.startswith(sys.prefix)'
    for packages in "$environment"/lib/python3*/site-packages; do
        [[ ! -d $packages ]] || echo "import sys; sys.path.sort($order)" >"$packages/reconciler.pth"
    done
}

# What passes and jobs look for, to tell whether a purge has been at it. Python makes its caches again.
# The link to uv may lead to a home folder that the nodes lack.
list_contents() (
    local path
    cd "$build"
    [[ ! -e env/bin/python ]] || realpath --zero --relative-base=. env/bin/python
    shopt -s globstar dotglob nullglob
    for path in env/**; do
        [[ ! -f $path || $path == */__pycache__/* || $path == env/bin/uv ]] || printf '%s\0' "$path"
    done
)

install() {
    set -eo pipefail
    clear_earlier_builds || true
    [[ -e $sources/settings.sh ]] || fail "what these packages were built from is gone from $sources."
    # shellcheck disable=SC1091
    source "$sources/settings.sh"
    say "building from $file on $HOSTNAME, as process $$."
    ((${#for_installer[@]} == 0)) || export "${for_installer[@]?}"
    load_modules
    unset VIRTUAL_ENV CONDA_PREFIX PYTHONHOME
    export NO_COLOR=1
    mkdir "$build/scratch"
    cp -R "$sources/tree" "$build/scratch/tree"
    cd "$build/scratch/tree"
    "install_$kind"
    keep_pins
    put_before_other_packages
    write_activation >"$build/activate.sh"
    list_contents >"$build/contents"
}

# conclude STATE TEXT. What was built goes first, as a full disk would leave no room for the record.
conclude() {
    trap '' TERM HUP INT XCPU
    kill -KILL -- "-$installer" 2>/dev/null
    wait "$installer" 2>/dev/null
    rm -rf "$build/scratch"
    [[ ! -O $local_cache ]] || rm -rf "$local_cache"
    [[ $1 == ready ]] || rm -rf "$environment"
    mark "$1" "$2" && rm -f "$build/alive"
    [[ $1 == ready ]]
    exit
}

show_life() { mark alive "$(date +%s) $HOSTNAME $$"; }

# Once `gc` has taken its folder, or a pass has given it up for dead, no job would ever use it.
is_wanted() { [[ -e $build/alive && ! -e $folder/$((${build##*/} + 1)) ]]; }

watch_installer() {
    local shown=0
    while sleep 0.5 && kill -0 "$installer" 2>/dev/null; do
        if ((SECONDS >= limit)); then
            say "the build was ended at its limit of $limit s. If it needs longer, raise \`time\` under \`packages\`."
            conclude failed "$(date +%s)"
        elif ((SECONDS >= shown + 5)); then
            is_wanted || conclude killed "$(date +%s)"
            shown=$SECONDS && show_life
        fi
    done
}

main() {
    local status
    cd "$build" && [[ -e alive && ! -e failed ]] || exit 1 # sbatch can report a failure, and queue the job all the same.
    show_life
    set -m # The installer gets a process group of its own, so that all of it can be ended.
    install </dev/null &
    installer=$!
    set +m
    trap 'say "the build was ended by a signal."; conclude killed "$(date +%s)"' TERM HUP INT XCPU
    watch_installer
    wait "$installer"
    status=$?
    ((status != 0)) || { say "ready after $SECONDS s." && conclude ready "$(uname -m)"; }
    ((status > 128)) || conclude failed "$(date +%s)"
    say "the installer was ended by signal $((status - 128))."
    conclude killed "$(date +%s)"
}

main
