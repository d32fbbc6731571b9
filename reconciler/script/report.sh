# shellcheck shell=bash
# How tasks tell the wrapper what befell the first of them, which srun's exit code does not say.

report_file=''

# report WORDS...: only the first report of a job counts. NFS makes a file exclusively, though it cannot append safely.
report() {
    [[ ! $report_file ]] || (set -C && echo "$*" >"$report_file") 2>/dev/null || [[ -e $report_file ]]
}
