# shellcheck shell=bash disable=SC2154 # `progress` is from watchdog.sh.
# Finds what is new in a file by reading it, since a shared file system can give a stale size for minutes.
# Nothing stands between the file and its writer. Callers set LC_ALL=C, so that lengths are in bytes.

# By file: how far it was read, the last bytes of that, and how many of those are a line that may match yet.
declare -gA read_to=() last_bytes=() open_line=()

# bytes_of FILE FROM [COUNT]: a carriage return ends a line, as in a progress bar. Opening a file makes NFS look anew.
bytes_of() {
    [[ -f $1 ]] || return 0
    # shellcheck disable=SC2020 # Both are to become the same.
    dd if="$1" bs=64K iflag=skip_bytes,count_bytes skip="$2" ${3:+count="$3"} status=none 2>/dev/null | tr '\0\r' '\n\n'
}

# read_bytes VARIABLE FILE FROM COUNT
read_bytes() {
    local _bytes
    _bytes=$(bytes_of "${@:2}"; echo .)
    printf -v "$1" %s "${_bytes%.}"
}

# read_on FILE FROM: to its end.
read_on() {
    local text end=$(($2 + $(bytes_of "$1" "$2" | wc -c)))
    local kept=$((end < 1024 ? end : 1024))
    read_bytes text "$1" $((end - kept)) "$kept"
    read_to[$1]=$end last_bytes[$1]=$text open_line[$1]=0
}

# What a file holds already is from an earlier run. Its size only saves reading all that: a stale one is too small.
pass_over() { read_on "$1" "$(stat -L -c %s -- "$1" 2>/dev/null || echo 0)"; }

# A grep that fails has not shown that the work is stalled, so only its "no" counts.
shows_progress() {
    grep -aqP -e "$progress"
    (($? != 1))
}

# has_news FILE: whether it has any, or with `progress` a line that matches. A line that is not finished counts once.
has_news() {
    local seen known=${last_bytes[$1]} end=${read_to[$1]} from=$((${read_to[$1]} - ${open_line[$1]})) line
    exists "$1" || return
    read_bytes seen "$1" $((end - ${#known})) $((${#known} + 1))
    [[ $seen != "$known" ]] || return
    [[ $seen == "$known"* ]] || from=0 end=0 # It was cut or replaced, as by `> /dev/stdout`.
    read_on "$1" "$end"
    [[ $progress ]] || return 0
    line=${last_bytes[$1]##*$'\n'}
    [[ ! $line ]] || shows_progress <<<"$line" || open_line[$1]=${#line}
    bytes_of "$1" "$from" $((${read_to[$1]} - from)) | shows_progress
}
