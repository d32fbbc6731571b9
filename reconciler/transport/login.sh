# shellcheck shell=bash disable=SC1090,SC1091,SC2154
# Gives this bash the environment of a login, then runs login_setup. The caller sets __local, __hide and __setup,
# and defines `__finish STATUS`, which is called after each of the two.
# Start-up files are sourced here, and not by bash itself, so that they cannot read the session's input.

# Puts the folders of $1 first in PATH, and then those of $2 that it lacks.
__merge_path() {
    local folder rest=$2:
    PATH=$1
    while [[ $rest ]]; do
        folder=${rest%%:*} rest=${rest#*:}
        [[ -z $folder || :$PATH: == *:"$folder":* ]] || PATH+=:$folder
    done
}

# A user of tcsh, fish or zsh may have set Slurm's PATH in that shell's own login files only.
__import_own_login() {
    local entry path=$PATH started='' flags=(-l -c)
    local report='/usr/bin/printf "\0%s\0" RECONCILER; /usr/bin/env -0; /usr/bin/printf "%s\0" RECONCILER'
    case ${SHELL##*/} in
        csh | tcsh) # These refuse -l beside -c.
            flags=(-c)
            report=$'if (-r /etc/csh.login) source /etc/csh.login\nif (-r ~/.login) source ~/.login\n'$report ;;
        fish | zsh) ;;
        *) return ;;
    esac
    while IFS= read -r -d '' entry; do
        case $started:$entry in
            :RECONCILER) started=1 ;;
            1:RECONCILER) break ;; # No waiting for the end of the pipe, which an agent just started may hold.
            1:PWD=* | 1:SHLVL=* | 1:_=*) ;;
            1:*) export "${entry?}" 2>/dev/null ;;
        esac
    done < <("$SHELL" "${flags[@]}" "$report")
    __merge_path "$PATH" "$path"
}

# Scripts rely on bash's defaults, whatever the user prefers.
__restore_defaults() {
    set +aefuvxCE +o pipefail +o posix
    shopt -u expand_aliases failglob nocaseglob nocasematch nullglob dotglob xpg_echo
    trap - DEBUG ERR EXIT RETURN
    unset CDPATH GLOBIGNORE
    IFS=$' \t\n'
}

__path=$PATH __folder=$PWD
[[ $__local ]] && __exports=$(export -p)
enable -n exec # A profile that ends in `exec zsh` would take the session with it.
{
    [[ -r /etc/profile ]] && . /etc/profile
    for __profile in ~/.bash_profile ~/.bash_login ~/.profile; do
        [[ -r $__profile ]] && { . "$__profile"; break; }
    done
} </dev/null >/dev/null || true
enable exec
__restore_defaults
builtin cd "$__folder" || true

if [[ $__local ]]; then
    __login_path=$PATH
    eval "$__exports" 2>/dev/null
    __merge_path "$__path" "$__login_path"
    unset -v "${__hide[@]}" "${!RECONCILER_@}" 2>/dev/null
else
    __merge_path "$PATH" "$__path"
    __import_own_login </dev/null
fi
if ! declare -F module >/dev/null && [[ -r ${MODULESHOME-}/init/bash ]]; then
    . "$MODULESHOME/init/bash" </dev/null >/dev/null
fi
__finish 0

# Any of login_setup's own commands fails it. `set -e` would also judge the insides of the site's scripts.
__failed=0
trap '__finish "$(($? ? $? : 1))"' EXIT
trap '__status=$?; [[ ${BASH_SOURCE[0]-} ]] || __failed=$__status' ERR
eval "$__setup" </dev/null
__restore_defaults
__finish "$__failed"
