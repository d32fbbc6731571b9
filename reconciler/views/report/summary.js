// The filter's chips, and the totals of the jobs that it lets through.

function drawChips() {
  const counts = new Map(tally(view.matching));
  const focused = document.activeElement.dataset.chip;
  const chip = (key, value, ...children) => {
    const pressed = view.get(key) === value;
    const attributes = {
      "data-chip": `${key}=${value}`,
      "aria-pressed": pressed,
      onclick: () => view.toggle(key, value),
    };
    return el("button", { type: "button", class: "chip", ...attributes }, children);
  };
  const chips = tally(jobs).map(([state]) =>
    chip("state", state, el("i", { class: `dot ${tone(state)}` }), state, el("b", {}, whole(counts.get(state) ?? 0))),
  );
  if (view.get("manifest")) chips.push(chip("manifest", view.get("manifest"), `${legible(view.get("manifest"))} ×`));
  byId("chips").replaceChildren(...chips);
  chips.find((each) => each.dataset.chip === focused)?.focus();
  byId("clear").hidden = !["q", "state", "manifest"].some(view.get);
}

function card(id, title, figure, aside, bar, parts) {
  const headline = el("p", { class: "figure" }, el("b", {}, figure), " ", aside);
  const notes = el(
    "p",
    { class: "small quiet" },
    parts.map((part, n) => [n > 0 && " · ", el("span", {}, part)]),
  );
  return el("div", { id, class: "panel card" }, el("h2", {}, title), headline, bar, notes);
}

function hoursCard(unit, title, runs) {
  const [used, lost] = [sum(view.shown, (job) => job.used[unit]), sum(view.shown, (job) => job.lost[unit])];
  const causes = new Map();
  for (const run of runs) causes.set(run.state, (causes.get(run.state) ?? 0) + hoursOf([run], unit, "lost_seconds"));
  const ranked = [...causes].filter(([, amount]) => amount).sort((a, b) => b[1] - a[1]);
  const share =
    lost > 0 && el("span", { class: "loss" }, ` · ${hours(lost)} lost (${Math.round((100 * lost) / used)}%)`);
  const bar = meter([["good", used - lost], ...ranked.map(([state, amount]) => [tone(state), amount])]);
  const losses = ranked.map(([state, amount]) => `${hours(amount)} ${words(state)}`);
  return card(
    `card-${unit}`,
    title,
    hours(used),
    ["used", share],
    bar,
    lost ? losses : [used ? "None lost" : "None used"],
  );
}

function drawSummary() {
  const { shown } = view;
  const [counts, runs] = [tally(shown), shown.flatMap((job) => job.runs)];
  const total = (of) => sum(shown, of);
  const ends = ["good", "active", "warn", "bad", "gone"].map((kind) => [
    kind,
    sum(runs, (run) => tone(run.state) === kind),
  ]);
  const states = counts.map(([state, count]) => `${whole(count)} ${state}`);
  const breaks = [
    plural(
      total((job) => job.preemptions),
      "preemption",
    ),
    plural(
      total((job) => job.restarts),
      "restart",
    ),
  ];
  const of = shown.length < jobs.length && `of ${whole(jobs.length)}`;
  byId("cards").replaceChildren(
    card("card-jobs", "Jobs", whole(shown.length), of, stateMeter(counts), states),
    card(
      "card-attempts",
      "Attempts",
      whole(total((job) => job.attempts.length)),
      `with ${plural(runs.length, "run")}`,
      meter(ends),
      breaks,
    ),
    hoursCard("gpus", "GPU-hours", runs),
    hoursCard("cpus", "CPU-hours", runs),
  );
}
