// The timeline: a lane of runs for each job, and for a fold, how many of its jobs ran at each time.

const LEGEND = {
  wait: "queued",
  good: "succeeded",
  active: "running",
  warn: "interrupted",
  bad: "failed or timed out",
  gone: "cancelled or replaced",
  "gone lost": "lost",
  preempted: "preemption",
};
const STACKED_TONES = ["good", "active", "gone", "warn", "bad"];
const THINNEST_LAYER = 0.12;

let laneRows = [];
let marks = [];

function bar(kind, from, to, title) {
  const [left, right] = [Math.max(share(from), -0.01), Math.min(share(to), 1.01)];
  if (right < 0 || left > 1) return null;
  return el("i", { class: kind, title, style: { left: percent(left), width: percent(Math.max(right - left, 0)) } });
}

function attemptBars(attempt, job) {
  const name = [`Attempt ${attempt.attempt}`, attempt.slurm_id && `job ${attempt.slurm_id}`, shortCommit(attempt)];
  const heading = name.filter(Boolean).join(" · ");
  const runs = attempt.runs.map((run) => {
    const end = run.started + run.seconds;
    const lines = [heading, startInWords(run), runInWords(run), lossInWords(run, job)];
    const kind = `run ${tone(run.state)}${run.state === "preempted" ? " preempted" : ""}`;
    return [
      bar(kind, run.started, end, lines.join("\n").trim()),
      run.lost_seconds && bar("lost", end - run.lost_seconds, end),
    ];
  });
  return [bar("wait", attempt.submitted, endOf(attempt), `${heading}\nsubmitted ${moment(attempt.submitted)}`), runs];
}

/** One layer for each way that runs ended. None is so thin that one failure among hundreds would not be seen. */
function foldChart(members) {
  const runs = members.flatMap((job) => job.runs);
  const byTone = Map.groupBy(runs, (run) => tone(run.state));
  const stretches = (alike = []) => alike.map((run) => [run.started, run.started + (run.seconds || 0.5), 1]);
  const peak = Math.max(...binned(stretches(runs)));
  let top = new Float64Array(BINS);
  const layers = STACKED_TONES.map((kind) => {
    const counts = binned(stretches(byTone.get(kind)));
    top = top.map((height, bin) => height + (counts[bin] && Math.max(counts[bin] / peak, THINNEST_LAYER)));
    return [kind, top];
  });
  const tallest = Math.max(...top, 1);
  return areaChart(layers.reverse().map(([kind, heights]) => [kind, heights.map((height) => height / tallest)]));
}

function foldBars(members) {
  const attempts = members.flatMap((job) => job.attempts);
  const first = attempts.reduce((least, each) => Math.min(least, each.submitted), Infinity);
  return attempts.length > 0 && [bar("wait", first, greatest(attempts, endOf)), foldChart(members)];
}

/** Where there is no room for it, a point's name keeps its manifest's and its last keys. */
function laneName({ title, manifest }) {
  const stem = title.startsWith(manifest) ? manifest : title;
  return [el("span", { class: "stem" }, stem), el("span", { class: "keys" }, el("bdi", {}, title.slice(stem.length)))];
}

function drawLane(i) {
  const row = laneRows[i];
  const { job, members, totals } = row;
  const states = job ? job.state : statesInWords(members);
  const counts = [plural(totals.attempts, "attempt"), plural(totals.preemptions, "preemption")];
  const summary = `${row.title}: ${[states, ...counts].join(", ")}`;
  return el(
    "div",
    { class: "lane", role: "option", "aria-label": summary, title: summary, ...rowAttributes(row) },
    el("span", { class: "label" }, job ? [dot(job.state), laneName(job)] : foldName(row)),
    el("div", { class: "track" }, job ? job.attempts.map((attempt) => attemptBars(attempt, job)) : foldBars(members)),
  );
}

function commitLines() {
  const lines = marks.map(({ time }) => el("i", { style: { left: percent(share(time)) } }));
  return el("div", { class: "lane lines", "aria-hidden": true }, el("span"), el("div", { class: "track" }, lines));
}

const laneHeight = () => (isNarrow() ? 44 : 28);

const redrawLanes = windowed(byId("lanes"), {
  layout: () => stack(laneRows.map(laneHeight)),
  draw: drawLane,
  backdrop: commitLines,
  pick: (i) => pickRow(laneRows[i]),
});

function drawTimeline(rows, rewind) {
  laneRows = rows;
  const labelWidth = clamp(widthOf(rows.map(rowNameInWords), 600) + 56, 190, 0.36 * byId("timeline").clientWidth);
  byId("timeline").style.setProperty("--label", `${Math.floor(labelWidth)}px`);
  byId("timeline").style.setProperty("--lane", `${laneHeight()}px`);
  measureRange();
  marks = commitMarks();
  drawTicks();
  drawCommits(marks);
  drawLoad();
  redrawLanes(rewind);
}

byId("legend").append(
  ...Object.entries(LEGEND).map(([kind, text]) => el("span", {}, el("i", { class: `key ${kind}` }), text)),
);
