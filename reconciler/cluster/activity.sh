# shellcheck shell=bash
# activity.sh: for each path on stdin that is there, prints "TIME SIZE PATH", closed by a NUL.
# Opening a file makes NFS ask for its time anew. A sweep has thousands of logs, so none costs a process of its own.
mapfile -d '' paths < <(cat)
for path in "${paths[@]}"; do [[ ! -f $path ]] || true <"$path"; done 2>/dev/null
for ((i = 0; i < ${#paths[@]}; i += 500)); do stat -L --printf='%Y %s %n\0' -- "${paths[@]:i:500}" 2>/dev/null; done
# A folder has the time of the newest file below it. This line comes last, and so counts.
for path in "${paths[@]}"; do [[ ! -d $path ]] || printf '%s\0' "$path"; done |
    timeout 5 du -0slbD --time --time-style=+%s --files0-from=- 2>/dev/null |
    while IFS=$'\t' read -rd '' size time path; do printf '%s %s %s\0' "$time" "$size" "$path"; done
exit 0
