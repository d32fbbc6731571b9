#!/bin/bash
# wrapper.sh RECIPES
# The batch script of every job. It claims its attempt, runs the work as a child, and records how that ended.
# Its exit code is our verdict, so that `afterok` agrees with it.
# shellcheck disable=SC2317,SC2329 # Functions that only traps and `spawn` call are in use all the same.
readonly TIMED_OUT=195 PREEMPTED=196 OUTPUT_MISSING=197 ALREADY_DONE=198 NOT_MINE=199

# shellcheck source=reconciler/script/signals.sh
source signals.sh
# shellcheck source=reconciler/script/claims.sh
source claims.sh
# shellcheck source=reconciler/script/verdict.sh
source verdict.sh

readonly recipes=$1 folder=${1%/*} slot=${SLURM_ARRAY_TASK_ID:-0} restart=${SLURM_RESTART_COUNT:-0}
readonly attempts=${folder%/*} me=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}
readonly ref=$me${SLURM_ARRAY_TASK_ID:+_$slot} record=$folder/record.$slot

warned='' ringing='' terminated='' started='' verdict='' code='' missing=''
slurm_state='' slurm_reason='' slurm_preempted='' slurm_end='' slurm_restarts=''

say() { printf 'reconciler: %s\n' "$*" >&2; }

note() {
    local line
    printf -v line '%s restart=%s time=%(%s)T %s .' "$1" "$restart" -1 "${*:2}"
    printf '%s\n' "$line" >>"$record"
}

give_up() {
    say "$1"
    [[ $started ]] && note end verdict=failed code=1
    exit 1
}

# Files that were written on another node can take a while to show here. Listing their folder hurries that.
await_file() {
    local _
    for _ in {1..60}; do
        [[ -e $1 ]] && return
        ls "${1%/*}" "${1%/*/*}" &>/dev/null
        sleep 1
    done
    give_up "${2-$1 is not there. Is the root of reconciler on a file system that this node shares?}"
}

# A recipe sets those of these that are not empty. See recipe.py.
clear_recipe() {
    workdir='' make_workdir='' link='' state='' files='' secrets='' signal='' timeouts='' preemptions='' replays=''
    prepare='' launch='' relay='' mark='' awaited=() exports=() identity=() inputs=() outputs=() fences=() inherits=()
}

# The first line of a file of recipes holds what all share, and line 1+N what is particular to slot N.
load_recipe() {
    local shared own
    await_file "$1"
    mapfile -t -n 1 shared <"$1"
    mapfile -t -n 1 -s $(($2 + 1)) own <"$1"
    clear_recipe
    eval "${shared[0]}" && eval "${own[0]-false}"
}

# Takes the work from the recipe that an earlier attempt ran, and all else from our own.
load_replay() {
    local _ name own
    own=$(declare -p identity mark awaited fences inherits secrets signal timeouts preemptions)
    read -r _ name <"$attempts/${replays%/*}/claim.${replays#*/}" &&
        load_recipe "$attempts/${replays%/*}/$name" "${replays#*/}" &&
        eval "${own//declare -/declare -g -}"
}

# Slurm lifts a dependency on an array task that vanished from the queue by being cancelled. A pass prevents that
# (see `singled_out`), unless it is killed first or the cluster takes no updates.
check_needs() {
    local each
    for each in "${awaited[@]}"; do
        await_file "$each" "Slurm started this job, but one that it needs has not succeeded: there is no $each."
    done
}

# Copies are linked into place one by one, so the tasks of an array can do this side by side.
unpack() {
    local blob path draft=$files.$ref.$$
    if [[ ! -d $files ]]; then
        await_file "$files.list"
        while IFS= read -rd '' blob && IFS= read -rd '' path; do
            path=$draft/$path blob=${files%/*/*}/blobs/$blob
            await_file "$blob"
            [[ -d ${path%/*} ]] || mkdir -p "${path%/*}"
            ln "$blob" "$path" 2>/dev/null || [[ -e $path ]] || cp -p "$blob" "$path" || return
        done <"$files.list"
        mv -T "$draft" "$files" 2>/dev/null || rm -rf "$draft"
    fi
    [[ $make_workdir && ! -e $workdir.ready ]] || return 0
    draft=$workdir.$ref.$$
    cp -R --reflink=auto "$files" "$draft" && chmod -R u+w "$draft" || return
    cp -Rln "$draft/." "$workdir" 2>/dev/null || cp -Rn "$draft/." "$workdir"
    rm -rf "$draft"
    : >"$workdir.ready"
}

make_folders() {
    [[ $make_workdir || -d $workdir ]] || give_up "workdir $workdir is not a folder on ${SLURMD_NODENAME-this node}."
    mkdir -p "$state" "$workdir" || return
    [[ ! $link ]] || ln -sfn "$workdir" "$link" || return
    [[ ! $files ]] || unpack
}

run_work() {
    local entry
    cd "$workdir" || exit
    export SLURM_SUBMIT_DIR=$workdir RECONCILER_HEAD_NODE=${SLURMD_NODENAME-$HOSTNAME} "${exports[@]}" "${identity[@]}"
    for entry in "${inputs[@]}"; do export "${entry%%=*}=$(realpath -m -- "${entry#*=}")"; done
    if [[ $secrets ]]; then
        while IFS= read -rd '' entry; do export "${entry?}"; done <"$secrets" || exit
    fi
    exec "$BASH" -eo pipefail "$folder/work.$slot.sh"
}

# Slurm's TERM goes to every process by itself, and KILL may follow before the work ends: record the cause now.
on_term() {
    [[ $started ]] || exit 143
    ask_slurm
    if [[ $slurm_state == RUNNING ]]; then
        [[ $signal == TERM ]] || terminated=1
        on_signal TERM
    else
        terminated=1
        [[ $signal && $signal != TERM && ! $relay ]] && deliver "$signal"
    fi
    judge_interruption
    note_verdict signal
}

on_signal() {
    if [[ $1 == "$signal" ]]; then
        warned=1
        if [[ $relay ]]; then ring; else deliver "$1"; fi
    elif [[ $child ]]; then
        kill -s "$1" "$child" 2>/dev/null
    fi
}

# Asks task.sh, in each task or container, to deliver the checkpoint signal. Slurm would send that signal itself to
# every process of a step, and kill those with no handler, whereas URG is ignored. A task may not be listening yet.
ring() {
    [[ $child && ! $ringing ]] || return 0
    ringing=1
    (
        for ((pause = 1; ; pause += pause < 30 ? pause : 0)); do
            is_alive "$child" || exit
            if [[ $relay == steps ]]; then signal_steps URG; else kill -s URG "$child"; fi
            sleep "$pause"
        done
    ) &>/dev/null &
}

# During a preemption's grace time Slurm signals a job's steps, and not its batch shell. So keep a step as a lookout.
look_out() {
    srun --overlap --nodes=1 --ntasks=1 --gres=none --mpi=none --job-name=lookout sleep infinity </dev/null &>/dev/null
    ask_slurm
    [[ $slurm_state == RUNNING && $slurm_preempted ]] && kill -s "$signal" $$
}

main() {
    local name holder earlier heard=()
    clear_recipe
    for name in HUP INT QUIT USR1 USR2 ALRM URG XCPU; do
        # shellcheck disable=SC2064 # The name is meant to be expanded now.
        trap "interrupted=1; heard+=($name); on_signal $name" "$name"
    done
    trap 'interrupted=1; on_term' TERM

    load_recipe "$recipes" "$slot" || give_up "$recipes has no recipe for index $slot."
    holder=$(claim "$folder/claim.$slot" "$me ${recipes##*/}") || give_up "cannot write to $folder."
    if has_succeeded "$record"; then
        say "this attempt has succeeded already, so job $ref does no work"
        [[ $holder == "$me" ]] && exit 0
        exit "$ALREADY_DONE"
    elif [[ $holder != "$me" || -e $folder/retired.$slot ]]; then
        say "this attempt is retired or belongs to another job ($holder), so job $ref does no work"
        exit "$NOT_MINE"
    fi
    note start "id=$SLURM_JOB_ID" "host=${SLURMD_NODENAME-}" "nodes=${SLURM_JOB_NODELIST-}" ||
        give_up "cannot write to $record."
    started=1
    # A fence that came since we looked has not seen our start.
    [[ ! -e $folder/retired.$slot ]] || { note end verdict=terminated; exit "$NOT_MINE"; }

    for earlier in "${fences[@]}"; do
        fence "$earlier" || give_up "cannot retire the earlier attempt $earlier."
    done
    for earlier in "${inherits[@]}"; do
        has_succeeded "$attempts/${earlier%/*}/record.${earlier#*/}" || continue
        say "the attempt that this one replaces has succeeded after all, so job $ref does no work"
        verdict=succeeded code=0
        finish
    done
    check_needs
    [[ ! $replays ]] || load_replay || give_up "the recipe of the earlier attempt $replays is gone."
    make_folders || give_up "cannot prepare the work folder $workdir."
    [[ ! $secrets ]] || await_file "$secrets"
    printf '%s\n' "$prepare" "$launch" >"$folder/work.$slot.sh" || give_up "cannot write to $folder."

    if [[ ! $terminated ]]; then
        spawn run_work
        if [[ $signal ]]; then
            # shellcheck disable=SC2064 # As above.
            [[ $signal == TERM ]] || trap "interrupted=1; on_signal $signal" "$signal"
            [[ $warned || " ${heard[*]} " == *" $signal "* ]] && on_signal "$signal"
            look_out &
        fi
        await_child
        code=$?
    fi
    rm -f "$folder/work.$slot.sh"
    finish
}

main
