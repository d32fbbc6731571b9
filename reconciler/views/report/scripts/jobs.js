// The jobs, and the totals of any of them.

const data = JSON.parse(byId("data").textContent);

const STATES = [
  ...["running", "queued", "retrying", "waiting", "new"],
  ...["rejected", "failed", "unknown", "blocked", "cancelled", "succeeded", "removed"],
];
const severalClusters = new Set(data.jobs.map((job) => job.cluster)).size > 1;
const namesakes = Map.groupBy(data.jobs, (job) => job.name);

const jobs = data.jobs.map((job, order) => {
  for (const attempt of job.attempts) for (const run of attempt.runs) run.attempt = attempt;
  Object.assign(job, {
    order,
    title: legible(namesakes.get(job.name).length > 1 ? `${job.name} on ${job.cluster}` : job.name),
    description: legible(job.description),
    reason: legible(job.reason),
    outdated: legible(job.outdated),
    tags: Object.entries(job.labels).map(([key, value]) => legible(`${key}=${value}`)),
    runs: job.attempts.flatMap((attempt) => attempt.runs),
  });
  return Object.assign(job, { totals: totalsOf([job]) });
});

/** The name without the index that it has in an array. */
const declaredName = (job) => job.name.replace(/\[\d+\]$/, "");

/** A point of a pack counts its own CPUs or GPUs for its own run, so the pack's are not counted again for each. */
function hoursOf(runs, unit, time = "seconds") {
  return sum(runs, (run) => run[time] * run.attempt[unit]) / 3600;
}

function totalsOf(members) {
  const attempts = members.flatMap((job) => job.attempts);
  const runs = members.flatMap((job) => job.runs);
  return {
    attempts: attempts.length,
    restarts: sum(attempts, (attempt) => Math.max(attempt.runs.length - 1, 0)),
    preemptions: sum(runs, (run) => run.state === "preempted"),
    untimed: sum(runs, (run) => run.seconds === null),
    seconds: sum(runs, (run) => run.seconds),
    useful: usefulShare(members),
    used: { gpus: hoursOf(runs, "gpus"), cpus: hoursOf(runs, "cpus") },
    lost: { gpus: hoursOf(runs, "gpus", "lost_seconds"), cpus: hoursOf(runs, "cpus", "lost_seconds") },
  };
}

/** Null if there is no time to share out. A run of unknown length may have lost any amount, so its job is left out. */
function usefulShare(members) {
  const runs = members.filter((job) => job.runs.every((run) => run.seconds !== null)).flatMap((job) => job.runs);
  const seconds = sum(runs, (run) => run.seconds);
  return seconds ? 1 - sum(runs, (run) => run.lost_seconds) / seconds : null;
}

/** How many of these jobs are in each state that any is in. */
function tally(members) {
  const counts = new Map(STATES.map((state) => [state, 0]));
  for (const job of members) counts.set(job.state, (counts.get(job.state) ?? 0) + 1);
  return [...counts].filter(([, count]) => count);
}

/** Why it is in its state, and why it is outdated. */
const whyInWords = (job) => [job.reason, job.outdated && `outdated: ${job.outdated}`].filter(Boolean).join("; ");

const needsAttention = (state) => tone(state) === "bad" || state === "unknown";
const stateMeter = (members) => meter(tally(members).map(([state, count]) => [tone(state), count]));

/** As "3 failed, 497 succeeded", with what needs attention first. */
function statesInWords(members) {
  const counts = tally(members).sort(([a], [b]) => needsAttention(b) - needsAttention(a));
  return counts.map(([state, count]) => `${whole(count)} ${state}`).join(", ");
}
