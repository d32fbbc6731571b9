// The totals of the jobs that are shown.

function card(id, { title, figure, aside, bar, notes }) {
  const parts = notes.filter(Boolean).map((note) => el("span", {}, note));
  return el(
    "div",
    { id, class: "panel card" },
    el("h2", {}, title),
    el("p", { class: "figure" }, el("b", {}, figure), " ", aside),
    bar,
    el("p", { class: "notes small quiet" }, parts),
  );
}

function jobsCard() {
  const outdated = sum(shown, (job) => Boolean(job.outdated));
  const states = tally(shown).map(([state, count]) => [dot(state), `${whole(count)} ${state}`]);
  return card("card-jobs", {
    title: "Jobs",
    figure: whole(shown.length),
    aside: shown.length < jobs.length && `of ${whole(jobs.length)}`,
    bar: stateMeter(shown),
    notes: [...states, outdated && `${whole(outdated)} outdated`],
  });
}

function attemptsCard(totals, runs) {
  const ends = ["good", "active", "warn", "bad", "gone"].map((kind) => [
    kind,
    sum(runs, (run) => tone(run.state) === kind),
  ]);
  return card("card-attempts", {
    title: "Attempts",
    figure: whole(totals.attempts),
    aside: `with ${plural(runs.length, "run")}`,
    bar: meter(ends),
    notes: [plural(totals.preemptions, "preemption"), plural(totals.restarts, "restart")],
  });
}

/** Only if the length of every run is known can it say that none was lost. */
function hoursCard(unit, title, totals, allRuns) {
  const [used, lost] = [totals.used[unit], totals.lost[unit]];
  const runs = allRuns.filter((run) => run.attempt[unit]);
  const untimed = sum(runs, (run) => run.seconds === null);
  const losses = [...Map.groupBy(runs, (run) => run.state)]
    .map(([state, alike]) => [state, hoursOf(alike, unit, "lost_seconds")])
    .filter(([, amount]) => amount)
    .sort((a, b) => b[1] - a[1]);
  return card(`card-${unit}`, {
    title,
    figure: hours(used),
    aside: ["used ", lost > 0 && loss(`${hours(lost)} lost (${percentage(lost / used)})`)],
    bar: meter([["good", used - lost], ...losses.map(([state, amount]) => [tone(state), amount])]),
    notes: [
      ...losses.map(([state, amount]) => [dot(state), `${hours(amount)} ${words(state)}`]),
      untimed && `${plural(untimed, "run")} of unknown length left out`,
      !lost && !untimed && (used ? "None lost" : "None used"),
    ],
  });
}

function drawSummary() {
  const [totals, runs] = [totalsOf(shown), shown.flatMap((job) => job.runs)];
  const hasGpus = jobs.some((job) => job.attempts.some((attempt) => attempt.gpus));
  byId("cards").replaceChildren(
    jobsCard(),
    attemptsCard(totals, runs),
    ...(hasGpus ? [hoursCard("gpus", "GPU-hours", totals, runs)] : []),
    hoursCard("cpus", "CPU-hours", totals, runs),
  );
}
