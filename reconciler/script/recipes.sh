# shellcheck shell=bash disable=SC2034,SC2154 # A recipe's variables are for all the wrapper's parts.
# Reads the recipe that tells the wrapper what its attempt is to do. See recipe.py.
source folds.sh

# A recipe sets those of these that are not empty.
clear_recipe() {
    workdir='' make_workdir='' link='' state='' files='' secrets='' signal='' timeouts='' preemptions='' replays=''
    prepare='' launch='' kind='' direct='' relay='' mark='' in_array='' stdin='' stdout='' stderr='' append=''
    logs='' own_folders='' links_files=''
    awaited=() exports=() identity=() inputs=() outputs=() fences=() inherits=() packages_check=()
    lists_of_one=() required=() required_lists=() stamps=() watched=() retried=() unfinished='' shares_outputs=''
    early_code='' stepless=''
    checked='' stalls='' node_check='' meanings=() watchdog=() saves=() starting_over=()
}

# load_recipe FILE SLOT: the first line holds what all share, and line 1+N what is particular to slot N.
load_recipe() {
    local shared own
    await_file "$1"
    mapfile -t -n 1 shared <"$1"
    mapfile -t -n 1 -s $(($2 + 1)) own <"$1"
    take_recipe "${shared[0]}" "${own[0]-false}"
}

take_recipe() {
    clear_recipe
    eval "$1" && eval "$2"
}

# Takes the work from the recipe that an earlier attempt ran, and all else from our own.
# A recipe without a `kind` is from the first release, whose tasks make no report.
load_replay() {
    local own
    own=$(declare -p identity mark awaited fences inherits secrets signal timeouts preemptions checked stalls)
    own+=$'\n'$(declare -p in_array stdin stdout stderr append watched retried unfinished shares_outputs early_code)
    own+=$'\n'$(declare -p watchdog logs node_check meanings saves starting_over)
    load_earlier "$replays" && eval "${own//declare -/declare -g -}"
}
