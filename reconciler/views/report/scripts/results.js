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

const valueColumns = resultColumns.slice(0, MOST_COLUMNS).map((name, place) => {
  const value = (job) => resultOf(job).cells[place];
  return { key: name, title: name, kind: "number", value, text: (job) => cellText(value(job)) };
});

/** Their keys begin with a colon, so that a metric may be called `state`. */
const nameColumn = { key: ":job", title: "Job", kind: "name", text: (job) => job.title, cell: jobNameCell };
const stateOf = (job) => job.state;
const stateColumn = { key: ":state", title: "State", text: stateOf, cell: (job) => badge(job.state), extra: 16 };
const sortableColumns = [nameColumn, stateColumn, ...valueColumns];

const drawResultGrid = grid(byId("result-table"), {
  sortKey: "rank",
  columns: [...sortableColumns, { title: "Note", kind: "note", text: (job) => legible(resultOf(job).note) }],
  pick: (job) => view.set({ job: job.title }),
});

function drawResults(rewind) {
  const [column, sign] = sortedBy("rank", sortableColumns);
  const valueOf = column?.value ?? column?.text;
  const ranked = shown.filter(resultOf);
  if (column) ranked.sort((a, b) => compareCells(valueOf(a), valueOf(b), sign));
  byId("results").hidden = !ranked.length;
  if (!ranked.length) return;
  const leftOut = resultColumns.length - valueColumns.length;
  const more = leftOut ? `; ${plural(leftOut, "more metric")} only in the plot` : "";
  byId("result-count").textContent = plural(ranked.length, "job") + more;
  drawResultGrid(ranked, rewind);
  drawPlot(ranked);
}
