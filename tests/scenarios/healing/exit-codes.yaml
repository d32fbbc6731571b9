# With no record to read, as over REST alone.
history:
  - manifests:
      flaky: &job {run: a, mem: 1G, grow: {mem: 4G}, retries: {failed: 3}, exit_codes: {75: retry, 93: fail, 42: oom}}
      hopeless: *job
      hungry: *job
      other: *job
    observed:
      flaky: {squeue: {state: FAILED, exit_code: 75, nodes: n1}}
      hopeless: {squeue: {state: FAILED, exit_code: 93}}
      hungry: {squeue: {state: FAILED, exit_code: 42}}
      other: {squeue: {state: FAILED, exit_code: 1}}
plan: {flaky: resubmit, hungry: resubmit, other: resubmit}
reasons:
  flaky: failed with exit code 75; retry 1 of 20
  hopeless: is not to be retried
  hungry: mem grows to 2G
  other: retry 1 of 3
