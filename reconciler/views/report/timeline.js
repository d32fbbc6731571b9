// One lane for each job, under the commits and the load of all the jobs that are shown.

const LANE = 26;
const BINS = 240;
const STEPS = [
  1,
  5,
  15,
  30,
  60,
  300,
  900,
  1800,
  3600,
  10800,
  21600,
  43200,
  ...[1, 2, 7, 14, 28, 91, 364].map((d) => d * 86400),
];
const LEGEND = {
  good: "succeeded",
  active: "running",
  warn: "preempted or requeued",
  bad: "failed",
  gone: "cancelled or replaced",
};

/** In seconds: what is in sight, and all that there is to see. In pixels: the tracks. */
const range = { from: 0, to: 1, first: 0, last: 1, pixels: 1, marks: [] };
const share = (time) => (time - range.from) / (range.to - range.from);
const percent = (fraction) => `${(100 * fraction).toFixed(3)}%`;
const endOf = ({ ended, state, submitted }) =>
  ended ?? (["waiting", "queued", "running"].includes(state) ? data.now : submitted);

function measure() {
  let [first, last] = [data.now, 0];
  for (const attempt of view.shown.flatMap((job) => job.attempts)) {
    first = Math.min(first, attempt.submitted, attempt.runs[0]?.started ?? first);
    last = Math.max(last, endOf(attempt));
  }
  const margin = Math.max((last - first) * 0.015, 2);
  Object.assign(range, {
    first: first - margin,
    last: Math.max(first, last) + margin,
    pixels: byId("ticks").clientWidth,
  });
  const [from, to] = view.get("time").split("-").map(Number);
  Object.assign(range, from < to && to < 1e11 ? { from, to } : { from: range.first, to: range.last });
}

function zoom(factor, shift = 0) {
  const span = Math.max((range.to - range.from) * factor, 10);
  const middle = (range.from + range.to) / 2 + shift * span;
  const from = clamp(middle - span / 2, range.first, range.last - span);
  view.set({ time: span < range.last - range.first ? `${Math.floor(from)}-${Math.ceil(from + span)}` : "" });
}

function drawTicks() {
  const span = range.to - range.from;
  const step = STEPS.find((each) => (each / span) * range.pixels > 85) ?? span;
  const day = clock({ day: "numeric", month: "short" });
  const time = clock({ timeStyle: step < 60 ? "medium" : "short" });
  const offset = new Date(range.from * 1000).getTimezoneOffset() * 60;
  const ticks = [];
  for (let at = Math.ceil((range.from - offset) / step) * step + offset; share(at) < 0.97; at += step) {
    ticks.push(el("span", { style: { left: percent(share(at)) } }, (at - offset) % 86400 ? time(at) : day(at)));
  }
  byId("ticks").replaceChildren(...ticks);
  byId("zone").textContent = `From ${moment(range.from)}`;
}

/** Each commit stands where it first submitted a job. Where they crowd, some go without a name or are left out. */
function drawCommits() {
  const commits = new Map();
  for (const { commit, submitted } of view.shown.flatMap((job) => job.attempts)) {
    if (commit) commits.set(commit, Math.min(submitted, commits.get(commit) ?? Infinity));
  }
  range.marks = [];
  for (const [commit, time] of [...commits].sort((a, b) => a[1] - b[1])) {
    const x = share(time) * range.pixels;
    if (x >= 0 && x <= range.pixels && x - (range.marks.at(-1)?.x ?? -Infinity) > 9)
      range.marks.push({ commit, time, x });
  }
  const marks = range.marks.map(({ commit, time, x }, n) => {
    const named = (range.marks[n + 1]?.x ?? range.pixels) - x > 76;
    const name = commit.slice(0, 8);
    const attributes = { title: `${name}, first submitted ${moment(time)}`, onclick: () => view.set({ q: name }) };
    return el("code", { class: "commit", style: { left: percent(share(time)) }, ...attributes }, named && name);
  });
  byId("commits").replaceChildren(...marks);
}

function drawLoad() {
  const unit = view.shown.some((job) => job.used.gpus) ? "gpus" : "cpus";
  const [used, lost] = [new Float64Array(BINS), new Float64Array(BINS)];
  const spread = (bins, run, seconds) => {
    const end = run.started + run.seconds;
    const [from, to] = [end - seconds, end].map((time) => clamp(share(time), 0, 1) * BINS);
    for (let bin = Math.floor(from); bin < to; bin++)
      bins[bin] += (Math.min(to, bin + 1) - Math.max(from, bin)) * run.attempt[unit];
  };
  for (const run of view.shown.flatMap((job) => job.runs)) {
    spread(used, run, run.seconds);
    spread(lost, run, run.lost_seconds);
  }
  const peak = Math.max(...used);
  const area = (name, bins) => {
    const steps = Array.from(bins, (amount, bin) => `V${(100 - (96 * amount) / (peak || 1)).toFixed(1)}H${bin + 1}`);
    return svg("path", { class: name, d: `M0,100${steps.join("")}V100Z` });
  };
  const chart = { viewBox: `0 0 ${BINS} 100`, preserveAspectRatio: "none", "aria-hidden": true };
  byId("load").replaceChildren(svg("svg", chart, area("used", used), area("lost", lost)));
  const note = el(
    "span",
    { class: "small" },
    `up to ${whole(Math.round(peak))} · `,
    el("span", { class: "loss" }, "lost"),
  );
  byId("load-title").replaceChildren(unit === "gpus" ? "GPUs in use" : "CPUs in use", el("br"), note);
}

function bar(kind, from, to, title, text) {
  const [left, right] = [Math.max(share(from), -0.01), Math.min(share(to), 1.01)];
  if (right < 0 || left > 1) return null;
  const style = { left: percent(left), width: percent(Math.max(right - left, 0)) };
  return el("i", { class: kind, title, style }, text && (right - left) * range.pixels > 14 + 7 * text.length && text);
}

function bars(attempt) {
  const name = [`Attempt ${attempt.attempt}`, attempt.slurm_id && `job ${attempt.slurm_id}`, shortCommit(attempt)];
  const heading = name.filter(Boolean).join(" · ");
  const runs = attempt.runs.map((run, restart) => {
    const how = `${restart ? `restart ${restart}: ` : ""}${words(run.state)}, ${runTime(run)} on ${run.nodes}`;
    const kind = `run ${tone(run.state)}${run.state === "preempted" ? " preempted" : ""}`;
    return bar(
      kind,
      run.started,
      run.started + run.seconds,
      `${heading}\n${moment(run.started)}\n${how}`,
      shortCommit(attempt),
    );
  });
  return [
    bar("wait", attempt.submitted, endOf(attempt), `${heading}\nsubmitted ${moment(attempt.submitted)}`),
    ...runs,
  ];
}

function drawLane(i) {
  const job = view.shown[i];
  const name = el("span", { dir: "rtl" }, el("bdi", {}, job.title)); // Cut at the front: a sweep's names differ at the end.
  const label = el(
    "span",
    { class: "label named", title: job.title },
    el("i", { class: `dot ${tone(job.state)}` }),
    name,
  );
  const summary = `${job.title}: ${job.state}, ${plural(job.attempts.length, "attempt")}, ${plural(job.preemptions, "preemption")}`;
  const track = el("div", { class: "track" }, job.attempts.map(bars));
  return el("div", { class: "lane", role: "option", "aria-label": summary }, label, track);
}

function commitLines() {
  const lines = range.marks.map(({ time }) => el("i", { style: { left: percent(share(time)) } }));
  return [el("div", { class: "lane lines", "aria-hidden": true }, el("span"), el("div", { class: "track" }, lines))];
}

const drawLanes = windowed(byId("lanes"), {
  layout: () => stack(view.shown.length, LANE),
  draw: drawLane,
  backdrop: commitLines,
  pick: (i) => view.set({ job: view.shown[i].title }),
});

function drawTimeline(rewind) {
  measure();
  drawTicks();
  drawCommits();
  drawLoad();
  drawLanes(rewind);
}

const MOVES = [
  ["ArrowLeft", "←", "Earlier", () => zoom(1, -0.3)],
  ["ArrowRight", "→", "Later", () => zoom(1, 0.3)],
  ["-", "−", "Zoom out", () => zoom(2)],
  ["+", "+", "Zoom in", () => zoom(0.5)],
  ["0", "All", "Show all the time", () => view.set({ time: "" })],
];
byId("zoom").append(
  ...MOVES.map(([, sign, title, onclick]) =>
    el("button", { type: "button", title, "aria-label": title, onclick }, sign),
  ),
);
byId("lanes").addEventListener("keydown", (event) => {
  const move = !(event.ctrlKey || event.metaKey || event.altKey) && MOVES.find(([key]) => key === event.key);
  if (!move) return;
  event.preventDefault();
  move.at(-1)();
});
byId("legend").append(
  el("span", {}, el("i", { class: "key wait" }), "queued"),
  ...Object.entries(LEGEND).map(([kind, text]) => el("span", {}, el("i", { class: `key ${kind}` }), text)),
  el("span", {}, el("i", { class: "key preempted" }), "preemption"),
);

byId("load").addEventListener("pointerdown", (down) => {
  const load = byId("load");
  const at = (event) => clamp((event.clientX - load.getBoundingClientRect().left) / range.pixels, 0, 1);
  const ends = (event) => [at(down), at(event)].sort((a, b) => a - b);
  const brush = load.appendChild(el("i", { class: "brush" }));
  load.setPointerCapture(down.pointerId);
  load.onpointermove = (event) => {
    const [from, to] = ends(event);
    Object.assign(brush.style, { left: percent(from), width: percent(to - from) });
  };
  load.onpointerup = load.onpointercancel = (event) => {
    const [from, to] = ends(event);
    load.onpointermove = load.onpointerup = load.onpointercancel = null;
    brush.remove();
    if (event.type === "pointerup" && to - from > 0.005) zoom(to - from, ((from + to) / 2 - 0.5) / (to - from));
  };
});
