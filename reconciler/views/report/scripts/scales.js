// What stands above the timeline's lanes: the commits, the load of the jobs that are shown, and the time of day.

const BINS = 240;
const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const TICK_STEPS = [
  ...[1, 2, 5, 15, 30],
  ...[1, 5, 15, 30].map((n) => n * MINUTE),
  ...[1, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 7, 14, 28, 91, 364].map((n) => n * DAY),
];

function drawTicks() {
  const span = range.to - range.from;
  const step = TICK_STEPS.find((each) => (each / span) * range.pixels > 70) ?? span;
  const day = clock({ day: "numeric", month: "short" });
  const time = clock({ timeStyle: step < MINUTE ? "medium" : "short" });
  const offset = new Date(range.from * 1000).getTimezoneOffset() * MINUTE;
  const hasRoom = (at) => (1 - share(at)) * range.pixels > (step < MINUTE ? 60 : 48);
  const ticks = [];
  for (let at = Math.ceil((range.from - offset) / step) * step + offset; hasRoom(at); at += step) {
    ticks.push(el("span", { style: { left: percent(share(at)) } }, (at - offset) % DAY ? time(at) : day(at)));
  }
  byId("ticks").replaceChildren(...ticks);
  byId("zone").textContent = `From ${moment(range.from)}`;
}

/** Each commit stands where it first submitted a job. Where they crowd, some are left out. */
function commitMarks() {
  const commits = new Map();
  for (const { commit, submitted } of shown.flatMap((job) => job.attempts)) {
    if (commit) commits.set(commit, Math.min(submitted, commits.get(commit) ?? Infinity));
  }
  const marks = [];
  for (const [commit, time] of [...commits].sort((a, b) => a[1] - b[1])) {
    const x = share(time) * range.pixels;
    if (x >= 0 && x <= range.pixels && x - (marks.at(-1)?.x ?? -Infinity) > 9) marks.push({ commit, time, x });
  }
  return marks;
}

function drawCommits(marks) {
  const drawn = marks.map(({ commit, time, x }, n) => {
    const hasRoom = (marks[n + 1]?.x ?? range.pixels) - x > 76;
    const name = commit.slice(0, 8);
    const attributes = { title: `${name}, first submitted ${moment(time)}`, onclick: () => view.set({ q: name }) };
    return el("code", { class: "commit", style: { left: percent(share(time)) }, ...attributes }, hasRoom && name);
  });
  byId("commits").replaceChildren(...drawn);
}

/** For each slice of the range, the mean of what is in use. `stretches` are [from, to, amount]. */
function binned(stretches) {
  const bins = new Float64Array(BINS);
  for (const [start, end, amount] of stretches) {
    const [from, to] = [start, end].map((time) => clamp(share(time), 0, 1) * BINS);
    for (let bin = Math.floor(from); bin < to; bin++)
      bins[bin] += (Math.min(to, bin + 1) - Math.max(from, bin)) * amount;
  }
  return bins;
}

/** Areas, each in front of the one before, from pairs of a class and the heights of its bins, from 0 to 1. */
function areaChart(areas) {
  const area = ([name, heights]) => {
    const steps = Array.from(heights, (height, bin) => `V${(100 - 100 * height).toFixed(1)}H${bin + 1}`);
    return svg("path", { class: name, d: `M0,100${steps.join("")}V100Z` });
  };
  return svg("svg", { viewBox: `0 0 ${BINS} 100`, preserveAspectRatio: "none", "aria-hidden": true }, areas.map(area));
}

function drawLoad() {
  const unit = shown.some((job) => job.totals.used.gpus) ? "gpus" : "cpus";
  const runs = shown.flatMap((job) => job.runs);
  const stretch = (run, seconds) => [run.started + run.seconds - seconds, run.started + run.seconds, run.attempt[unit]];
  const used = binned(runs.map((run) => stretch(run, run.seconds)));
  const lost = binned(runs.map((run) => stretch(run, run.lost_seconds)));
  const peak = Math.max(...used);
  const heights = (bins) => bins.map((amount) => amount / (peak || 1));
  byId("load").replaceChildren(areaChart(Object.entries({ used: heights(used), lost: heights(lost) })));
  const note = el("span", { class: "small" }, `up to ${whole(Math.ceil(peak - 1e-6) || 0)} · `, loss("lost in red"));
  byId("load-title").replaceChildren(unit === "gpus" ? "GPUs in use " : "CPUs in use ", note);
}
