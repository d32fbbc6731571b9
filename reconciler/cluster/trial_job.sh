#!/bin/bash
# trial_job.sh FOLDER...: the job of `doctor --trial`. It reports in the first folder, and then waits to be cancelled.
# If it cannot write there, its exit code says why.
readonly NOT_SHARED=71 NOT_WRITABLE=72 report=$1/report
PATH+=:/usr/bin:/bin

# Prints "ok", "absent", or why the folder cannot be written.
try_folder() {
    local _ trouble
    for _ in {1..10}; do
        true <"${1%/*}" && [[ -e $1/from-login ]] && break
        sleep 1
    done 2>/dev/null
    [[ -e $1/from-login ]] || { echo absent && return; }
    trouble=$({ echo text >"$1/from-node" && ln "$1/from-node" "$1/link"; } 2>&1) && echo ok || echo "${trouble##*: }"
}

try_command() {
    local said
    said=$(timeout 30 "$@" 2>&1 </dev/null) && said=ok
    said=${said:-no answer}
    echo "${said##*$'\n'}"
}

tell() { echo "$1=$2" >>"$report"; }

# await_term WHO: notes whether Slurm's TERM comes here by itself.
await_term() {
    # shellcheck disable=SC2064 # The name is meant to be expanded now.
    trap "tell term.$1 yes; exit" TERM
    tell "ready.$1" yes
    for _ in {1..600}; do sleep 1; done
}

case $(try_folder "$1") in
    ok) tell root ok ;;
    absent) exit "$NOT_SHARED" ;;
    *) exit "$NOT_WRITABLE" ;;
esac
[[ ! $2 ]] || tell work_root "$(try_folder "$2")"
tell bash "$BASH_VERSION"
tell controller "$(try_command squeue --noheader --jobs="$SLURM_JOB_ID")"
tell step "$(try_command srun --ntasks=1 "$(type -P true)")"

(await_term child) &
trap 'tell term.shell yes; sleep 2; exit' TERM
tell ready.shell yes
wait
sleep 2 # The child's TERM may have come first.
