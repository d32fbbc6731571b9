# shellcheck shell=bash
# How we speak in a job's log.

say() { printf 'reconciler: %s\n' "$*" >&2; }
