// The metrics that jobs left, beside their points' keys, in a table of their own order.

const MOST_COLUMNS = 60;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$|^-?Infinity$/i;

const results = new Map(data.results.jobs.map((result) => [`${result.cluster} ${result.name}`, result]));
const resultOf = (job) => results.get(`${job.cluster} ${job.name}`);
const resultColumns = data.results.columns.map(legible);

/** A cell is a number or text. A matrix's values are text as typed, and count as numbers where they read as one. */
const asNumber = (cell) => (typeof cell === "number" ? cell : NUMBER.test(cell) ? Number(cell) : NaN);
const cellText = (cell) => (typeof cell === "number" ? String(Number(cell.toPrecision(6))) : legible(cell ?? ""));

/** Numbers come before text, and what has no value or is NaN comes last, in either direction. */
function compareCells(a, b, sign = 1) {
  const kind = (cell) => (cell == null || cell === "NaN" ? 2 : Number.isNaN(asNumber(cell)) ? 1 : 0);
  if (kind(a) !== kind(b) || kind(a) === 2) return kind(a) - kind(b);
  return sign * (kind(a) ? collator.compare(a, b) : asNumber(a) - asNumber(b)) || 0;
}

function rankedJobs() {
  const rank = view.get("rank");
  const [column, sign] = [resultColumns.indexOf(rank.replace(/^-/, "")), rank.startsWith("-") ? -1 : 1];
  const cell = (job) => resultOf(job).cells[column];
  return view.shown.filter(resultOf).sort((a, b) => compareCells(cell(a), cell(b), sign));
}

let ranked = [];
const tabled = resultColumns.slice(0, MOST_COLUMNS);
const rankHeaders = tabled.map((name) => {
  const cycle = [name, `-${name}`, ""];
  const onclick = () => view.set({ rank: cycle[cycle.indexOf(view.get("rank")) + 1] ?? name });
  const button = el("button", { type: "button", title: name, onclick }, name);
  return el("div", { role: "columnheader", class: "number" }, button);
});
const plainHeader = (title) => el("div", { role: "columnheader", class: "quiet small" }, title);
byId("result-columns").append(
  el(
    "div",
    { class: "row", role: "row", "aria-rowindex": 1 },
    [plainHeader("Job"), plainHeader("State"), rankHeaders, plainHeader("Note")].flat(),
  ),
);
byId("result-table").style.setProperty("--columns", Math.max(tabled.length, 1));
byId("results").hidden = !results.size;

function drawResultRow(i) {
  const [job, { cells, note }] = [ranked[i], resultOf(ranked[i])];
  const cell = (text, attributes = {}) => el("div", { role: "gridcell", title: text, ...attributes }, text);
  return el(
    "div",
    { class: "row", role: "row", "aria-rowindex": i + 2 },
    cell(job.title),
    el("div", { role: "gridcell" }, badge(job.state)),
    tabled.map((_, column) => cell(cellText(cells[column]), { class: "number" })),
    cell(legible(note)),
  );
}

const drawResultRows = windowed(byId("result-rows"), {
  layout: () => stack(ranked.length, ROW),
  draw: drawResultRow,
  pick: (i) => view.set({ job: ranked[i].title }),
});

function drawResults(rewind) {
  if (!results.size) return;
  const rank = view.get("rank");
  ranked = rankedJobs();
  tabled.forEach((name, n) => {
    rankHeaders[n].setAttribute("aria-sort", rank === name ? "ascending" : rank === `-${name}` ? "descending" : "none");
  });
  const leftOut = resultColumns.length - tabled.length;
  byId("result-count").textContent =
    plural(ranked.length, "job") + (leftOut ? `; ${plural(leftOut, "more metric")} only in the plot` : "");
  byId("result-table").setAttribute("aria-rowcount", ranked.length + 1);
  drawResultRows(rewind);
  drawPlot();
}
