# A limit that clears is a turn to wait for, and spent hours are not. A start that is put off has its time.
history:
  - manifests: {turn: {run: a}, spent: {run: b}, later: {run: c}}
    observed:
      turn: {squeue: {state: PENDING, reason: QOSGrpCPURunMinutesLimit}}
      spent: {squeue: {state: PENDING, reason: AssocGrpGRESMinutes}}
      later: {squeue: {state: PENDING, reason: BeginTime, started: 1907755200}}
plan: {}
reasons: {turn: waits its turn under a limit of your QOS, spent: more hours than your account has left, later: it starts at 2030-06-1}
