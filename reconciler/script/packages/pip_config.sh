# shellcheck shell=bash disable=SC2154,SC2034 # settings.sh sets `own_index`, and uv.sh reads `index_options`.
# Sites set their index and proxy for pip, whose settings uv does not read. uv's own variables win.

declare -A pip=()

read_pip_file() {
    local line section='' key=''
    while IFS= read -r line || [[ $line ]]; do
        line=${line%$'\r'}
        if [[ $line =~ ^\[(.*)\] ]]; then
            section=${BASH_REMATCH[1]} key=''
        elif [[ ($section != global && $section != install) || $line =~ ^[[:space:]]*([#\;]|$) ]]; then
            continue
        elif [[ $line =~ ^([A-Za-z_-]+)[[:space:]]*[=:](.*) ]]; then
            key=${BASH_REMATCH[1]//-/_}
            pip[${key^^}]=${BASH_REMATCH[2]}
        elif [[ $key ]]; then
            pip[${key^^}]+=$line
        fi
    done <"$1"
}

read_pip_config() {
    local file name user=${XDG_CONFIG_HOME:-$HOME/.config}
    for file in /etc/xdg/pip/pip.conf /etc/pip.conf ~/.pip/pip.conf "$user/pip/pip.conf" "${PIP_CONFIG_FILE-}"; do
        [[ ! -r $file || ${PIP_CONFIG_FILE-} == /dev/null ]] || read_pip_file "$file"
    done
    for name in "${!PIP_@}"; do pip[${name#PIP_}]=${!name}; done
}

# hand_over KEY VARIABLE [SEPARATOR]
hand_over() {
    local words IFS=$' \t\n'
    read -r -d '' -a words <<<"${pip[$1]-}" || true
    IFS=${3- }
    [[ ${!2-} ]] || ((${#words[@]} == 0)) || export "$2=${words[*]}"
}

# Sets `index_options`, for what uv takes from no variable.
follow_pip_config() {
    read_pip_config
    index_options=()
    [[ ${own_index-}${UV_INDEX_URL-} ]] || hand_over INDEX_URL UV_DEFAULT_INDEX
    hand_over EXTRA_INDEX_URL UV_EXTRA_INDEX_URL
    hand_over FIND_LINKS UV_FIND_LINKS ,
    hand_over TRUSTED_HOST UV_INSECURE_HOST
    hand_over CERT SSL_CERT_FILE
    [[ ${https_proxy-} ]] || hand_over PROXY HTTPS_PROXY
    [[ ${http_proxy-} ]] || hand_over PROXY HTTP_PROXY
    # pip takes the best version of all its indexes, and uv that of the first which has the package.
    [[ ! ${pip[EXTRA_INDEX_URL]-} ]] || export UV_INDEX_STRATEGY=${UV_INDEX_STRATEGY:-unsafe-best-match}
    [[ ! ${pip[NO_INDEX]-} =~ ^[[:space:]]*(1|[Tt]rue|[Yy]es|[Oo]n) ]] || index_options=(--no-index)
}
