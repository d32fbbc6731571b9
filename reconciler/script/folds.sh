# shellcheck shell=bash disable=SC2154 # It shares its variables with attempt.sh, of which it is a part.
# Finds the recipe that an earlier attempt ran, also once `gc` has folded its folder. See `fold` in cluster/storage.sh.

# load_earlier TICKET
load_earlier() {
    local _ name there=$attempts/${1%/*} copy=$folder/earlier.$slot
    if exists "$there/claim.${1#*/}" && read -r _ name <"$there/claim.${1#*/}" && [[ $name && -e $there/$name ]]; then
        load_recipe "$there/$name" "${1#*/}"
    else
        scratch+=("$copy")
        sheltered folded_recipes "$1" >"$copy" && load_recipe "$copy" "${1#*/}"
    fi
}

folded_recipes() {
    local fold tokens sign ticket _ name
    for fold in "$attempts"/folded/records.*; do
        { [[ -e $fold ]] && read -r tokens <"$fold" && [[ $tokens == *"${1%/*}"* ]]; } || continue
        while read -r sign ticket _ name; do
            [[ "$sign $ticket" == "@ $1" ]] && tar -xOf "${fold%/*}/recipes.${fold##*.}" "${1%/*}/$name" && return
        done <"$fold"
    done
    return 1
}
