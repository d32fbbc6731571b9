# shellcheck shell=bash disable=SC2154 # `inspect` is in builds.sh.
# manage.sh VERB ARGS...: on the login node, looks at environments and starts their builds. It never waits for one.

# Prints how the inspected build stands: its environment's name, a line of facts and the end of its log, each closed by a NUL.
describe() {
    local tries=0 settings=- since=0 log=''
    { read -r since tries settings <"$build/started"; } 2>/dev/null
    { read -r since <"$build/$state"; } 2>/dev/null
    [[ $state == ready || $state == absent ]] || log=$(tail -c 4000 -- "$build/log" 2>/dev/null | tr -d '\0')
    [[ $state != ready ]] || since=0
    printf '%s\0' "${1##*/}" "$state $number ${tries:-0} ${since:-0} ${settings:--}" "$log"
}

# survey FOLDER NAME...
survey() {
    local name
    for name in "${@:2}"; do
        inspect "$1/$name"
        describe "$name"
    done
}

suits_this_node() { [[ -e $build/job || $(<"$build/ready") == "$(uname -m)" ]]; }

# claim FOLDER SETTINGS JOB_NAME: a folder cannot be renamed to one that holds anything, so one pass wins.
claim() {
    local draft now tries=0
    printf -v now '%(%s)T' -1
    [[ $state == absent ]] || { read -r _ tries _ <"$build/started"; } 2>/dev/null
    mkdir -p "$1" && draft=$1/.claim.$HOSTNAME.$BASHPID.$RANDOM && mkdir "$draft" || exit
    build=$1/$((number + 1))
    echo "$now $((tries + 1)) $2" >"$draft/started" && echo "$now" >"$draft/alive" || exit
    [[ ! $3 ]] || echo "$3-$((number + 1))" >"$draft/job" || exit
    mv -T "$draft" "$build" 2>/dev/null || { rm -rf "$draft" && false; }
}

# The build outlives this session, and must not hold its streams open.
detach() {
    local apart=()
    command -v setsid >/dev/null && apart=(setsid)
    (
        set -m
        nohup "${apart[@]}" bash "$@" </dev/null >>"$build/log" 2>&1 &
    )
}

# submit SBATCH_ARGUMENT...
submit() (
    # What an enclosing job or the user's profile tells sbatch is not meant for this one.
    [[ ! ${SLURM_JOB_ID-} ]] || for name in "${!SLURM_@}"; do [[ $name == SLURM_CONF* ]] || unset "$name"; done
    unset SBATCH_ARRAY_INX SBATCH_WAIT
    sbatch --job-name="$(<"$build/job")" --chdir="$build" --output="${build//%/%%}/log" --open-mode=append \
        --export=ALL --no-requeue "$@" </dev/null >>"$build/log" 2>&1 || date +%s >"$build/failed"
)

# start FOLDER SETTINGS GIVEN_UP PROGRAM SOURCES TOOLS SECONDS [SBATCH_OPTION]...
# Builds unless the environment is whole or on its way. Of builds that failed, only the number GIVEN_UP is made again.
# Stdin holds the variables for the installers.
start() {
    local folder=$1 settings=$2 given_up=$3 arguments=("${@:4:4}") options=("${@:8}") variables
    mapfile -d '' variables < <(cat)
    inspect "$folder"
    if [[ $state == ready ]] && ! { (is_whole) && suits_this_node; }; then
        mv -f "$build/ready" "$build/superseded" 2>/dev/null
        inspect "$folder"
    fi
    if [[ $state == absent || (($state == failed || $state == killed) && $number == "$given_up") ]]; then
        if claim "$folder" "$settings" "${options[0]:+packages-${folder##*/}}"; then
            ((${#variables[@]} == 0)) || export "${variables[@]?}"
            if ((${#options[@]})); then submit "${options[@]}" "${arguments[@]}" "$build"; else detach "${arguments[@]}" "$build"; fi
        fi
        inspect "$folder"
    fi
    describe "$folder"
}

"$@"
