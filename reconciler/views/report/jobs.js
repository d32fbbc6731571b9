// The jobs with their totals, and the view of them, which lives in the address's fragment.

// Characters that hide or reorder text are spelled out, as in the terminal.
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
const legible = (text) => text.replace(UNSEEN, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

const data = JSON.parse(byId("data").textContent);
const STATES = "running queued retrying waiting new rejected failed unknown blocked cancelled succeeded removed".split(
  " ",
);
const severalClusters = new Set(data.jobs.map((job) => job.cluster)).size > 1;

const jobs = data.jobs.map((job, order) => {
  for (const attempt of job.attempts) for (const run of attempt.runs) run.attempt = attempt;
  const runs = job.attempts.flatMap((attempt) => attempt.runs);
  const seconds = sum(runs, (run) => run.seconds);
  return Object.assign(job, {
    order,
    runs,
    title: legible(severalClusters ? `${job.name} on ${job.cluster}` : job.name),
    description: legible(job.description),
    reason: legible(job.reason),
    tags: Object.entries(job.labels).map(([key, value]) => legible(`${key}=${value}`)),
    last: job.attempts.at(-1),
    restarts: sum(job.attempts, (attempt) => Math.max(attempt.runs.length - 1, 0)),
    preemptions: sum(runs, (run) => run.state === "preempted"),
    seconds,
    useful: seconds ? 1 - sum(runs, (run) => run.lost_seconds) / seconds : -1,
    used: { gpus: hoursOf(runs, "gpus"), cpus: hoursOf(runs, "cpus") },
    lost: { gpus: hoursOf(runs, "gpus", "lost_seconds"), cpus: hoursOf(runs, "cpus", "lost_seconds") },
  });
});

function hoursOf(runs, unit, time = "seconds") {
  return sum(runs, (run) => run[time] * run.attempt[unit]) / 3600;
}

/** How many of these jobs are in each state that any is in. */
function tally(some) {
  const counts = new Map(STATES.map((state) => [state, 0]));
  for (const job of some) counts.set(job.state, (counts.get(job.state) ?? 0) + 1);
  return [...counts].filter(([, count]) => count);
}
const stateMeter = (counts) => meter(counts.map(([state, count]) => [tone(state), count]));

/** A word is found anywhere in a job's text, but only as the start of a commit, or as a whole Slurm id. */
function hasWord(job, word) {
  job.text ??= [job.title, job.state, job.reason, job.description, job.outdated ? "outdated" : "", ...job.tags]
    .concat(job.runs.flatMap((run) => [run.nodes, run.state, words(run.state)]))
    .join("\n")
    .toLowerCase();
  const names = ({ commit, slurm_id: id }) =>
    (word.length > 3 && commit?.startsWith(word.replace(/-dirty$/, ""))) || id === word || id?.startsWith(`${word}_`);
  return job.text.includes(word) || job.attempts.some(names);
}

const view = {
  values: new URLSearchParams(location.hash.slice(1)),
  /** The jobs that pass every filter but that by state, and those that pass all, in order. */
  matching: jobs,
  shown: jobs,
  get: (key) => view.values.get(key) ?? "",
  set(changes) {
    for (const [key, value] of Object.entries(changes)) value ? view.values.set(key, value) : view.values.delete(key);
    render();
    try {
      history.replaceState(null, "", `#${view.values}`);
    } catch {
      // A browser may refuse in a sandboxed frame, or when asked too often. Only the link is then out of date.
    }
  },
  toggle: (key, value) => view.set({ [key]: view.get(key) === value ? "" : value }),
  filter() {
    const [manifest, state] = [view.get("manifest"), view.get("state")];
    const wanted = view.get("q").toLowerCase().split(/\s+/).filter(Boolean);
    view.matching = jobs.filter(
      (job) => (!manifest || job.manifest === manifest) && wanted.every((w) => hasWord(job, w)),
    );
    view.shown = view.matching.filter((job) => !state || job.state === state).sort(ordering(view.get("sort")));
  },
};
