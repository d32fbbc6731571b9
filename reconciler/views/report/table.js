// The table of jobs. Its order is also the timeline's.

const ROW = 32;
const collator = new Intl.Collator("en", { numeric: true });
const figure = (key, title, value, format) => ({
  key,
  title,
  value,
  numeric: true,
  cell: (job) => value(job) > 0 && format(value(job)),
});
const note = (job) => [job.outdated && "outdated", job.reason || job.description].filter(Boolean).join("; ");

const COLUMNS = [
  { key: "name", title: "Job", value: (job) => job.title },
  { key: "state", title: "State", value: (job) => STATES.indexOf(job.state), cell: (job) => badge(job.state) },
  figure("attempts", "Attempts", (job) => job.attempts.length, whole),
  figure("preemptions", "Preempted", (job) => job.preemptions, whole),
  figure("time", "Time", (job) => job.seconds, duration),
  {
    ...figure("useful", "Useful", (job) => job.useful),
    cell: (job) => job.useful >= 0 && `${Math.floor(100 * job.useful + 1e-9)}%`,
  },
  figure("gpu", "GPU-h", (job) => job.used.gpus, hours),
  figure(
    "gpu-lost",
    "GPU-h lost",
    (job) => job.lost.gpus,
    (lost) => el("span", { class: "loss" }, hours(lost)),
  ),
  figure("cpu", "CPU-h", (job) => job.used.cpus, hours),
  figure(
    "cpu-lost",
    "CPU-h lost",
    (job) => job.lost.cpus,
    (lost) => el("span", { class: "loss" }, hours(lost)),
  ),
  { key: "id", title: "Slurm id", value: (job) => job.last?.slurm_id ?? "", code: true },
  { key: "commit", title: "Commit", value: (job) => shortCommit(job.last ?? {}), code: true },
  { key: "note", title: "Note", value: note },
];

/** Of a column's key, with `-` before it for descending. With none, jobs come after those that they need. */
function ordering(sort) {
  const column = COLUMNS.find(({ key }) => key === sort.replace(/^-/, ""));
  const sign = sort.startsWith("-") ? -1 : 1;
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
  return (a, b) => (column && sign * compare(column.value(a), column.value(b))) || a.order - b.order;
}

const headers = COLUMNS.map(({ key, title, numeric }) => {
  const cycle = numeric ? [`-${key}`, key, ""] : [key, `-${key}`, ""];
  const onclick = () => view.set({ sort: cycle[cycle.indexOf(view.get("sort")) + 1] ?? cycle[0] });
  return el(
    "div",
    { role: "columnheader", class: numeric && "number" },
    el("button", { type: "button", onclick }, title),
  );
});
byId("columns").append(el("div", { class: "row", role: "row", "aria-rowindex": 1 }, headers));

function drawRow(i) {
  const job = view.shown[i];
  const cells = COLUMNS.map(({ value, cell, numeric, code }) => {
    const attributes = {
      role: "gridcell",
      class: numeric ? "number" : code && "code",
      title: cell ? null : value(job),
    };
    return el("div", attributes, (cell ?? value)(job));
  });
  return el("div", { class: "row", role: "row", "aria-rowindex": i + 2 }, cells);
}

const drawRows = windowed(byId("rows"), {
  layout: () => stack(view.shown.length, ROW),
  draw: drawRow,
  pick: (i) => view.set({ job: view.shown[i].title }),
});

function drawTable(rewind) {
  COLUMNS.forEach(({ key }, n) => {
    const sort = view.get("sort");
    headers[n].setAttribute("aria-sort", sort === key ? "ascending" : sort === `-${key}` ? "descending" : "none");
  });
  byId("table").setAttribute("aria-rowcount", view.shown.length + 1);
  byId("count").textContent = `${whole(view.shown.length)} of ${plural(jobs.length, "job")}`;
  drawRows(rewind);
}
