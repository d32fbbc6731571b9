# shellcheck shell=bash
# alarm SIGNAL SECONDS: signals this shell, or what it becomes, so long before the job's time limit.
# It stands in for --signal=B:…, which the API v0.0.38 refuses. The limit can be moved, so it asks now and then.
alarm() {
    local end now due=0 asked=0
    unset "${!SQUEUE_@}"
    while sleep 2 && kill -0 $$; do
        printf -v now '%(%s)T' -1
        ((now - asked >= 300 || (due ? now >= due : now - asked >= 20))) || continue
        end=$(SLURM_TIME_FORMAT=%s timeout 30 squeue --noheader --jobs="$SLURM_JOB_ID" --format='%A %e' |
            while read -r id time; do [[ $id != "$SLURM_JOB_ID" ]] || echo "$time"; done) asked=$now
        if [[ $end =~ ^[0-9]+$ ]]; then
            due=$((end - $2))
        elif [[ $end ]]; then # It has no limit.
            due=$((now + 300))
        fi
        ((due && now >= due)) && kill -s "$1" $$ && return
    done
}
