# A pass that only tends submits what is new and what was lost, and neither ends nor reruns anything.
history:
  - manifests: {lost: {run: a}, edited: {run: b}, removed: {run: c}, done: {run: d}}
    observed: {lost: PREEMPTED, edited: RUNNING, removed: RUNNING, done: COMPLETED}
manifests: {lost: {run: a}, edited: {run: x}, done: {run: y}, new: {run: z}}
order: tend
plan: {lost: resubmit, new: submit}
