# shellcheck shell=bash disable=SC2154 # build.sh sets these.
# The versions that an environment's first build chose are kept beside its sources, and bind a build after a purge.

# Those that came from an index. One from a file or from git is told by its address.
list_python_pins() {
    local info
    for info in "$environment"/lib/python*/site-packages/*.dist-info; do
        [[ ! -e $info/direct_url.json && -e $info/INSTALLER && $(<"$info/INSTALLER") != conda ]] || continue
        info=${info##*/} && info=${info%.dist-info}
        echo "${info/-/==}"
    done
}

list_conda_pins() {
    local record
    for record in "$environment"/conda-meta/*.json; do
        [[ ! ${record##*/} =~ ^(.+)-([^-]+)-([^-]+)\.json$ ]] || echo "${BASH_REMATCH[1]}=${BASH_REMATCH[2]}=${BASH_REMATCH[3]}"
    done
}

has_pins() { [[ -e $pins/python && -e $pins/conda ]]; }

keep_pins() {
    local draft=$pins.$HOSTNAME.$$
    if [[ $kind == lock ]] || has_pins; then return; fi
    mkdir "$draft"
    list_python_pins >"$draft/python"
    list_conda_pins >"$draft/conda"
    mv -T "$draft" "$pins" || rm -r "$draft"
}

# Copies them to the folder in which the installer runs, since it cannot take every path.
fetch_pins() {
    has_pins || return
    say "the versions are those of its first build. To have them chosen anew, delete $pins."
    cp "$pins/python" .pins.txt
}
