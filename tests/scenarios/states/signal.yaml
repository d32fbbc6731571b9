# A signal is named, and Slurm's word for "there was an exit code" is left out.
history:
  - manifests: {crash: {run: a, retries: {failed: 1}}, plain: {run: b, retries: {failed: 1}}}
    observed:
      crash: {squeue: {state: FAILED, exit_code: 139, reason: "RaisedSignal:11(Segmentation fault)"}}
      plain: {squeue: {state: FAILED, exit_code: 3, reason: NonZeroExitCode}}
plan: {crash: resubmit, plain: resubmit}
reasons: {crash: killed by SIGSEGV; retry 1, plain: failed with exit code 3; retry 1}
