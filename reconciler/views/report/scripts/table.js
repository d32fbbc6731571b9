// The table of jobs. Its order is also the timeline's.

const MOST_REASONS = 2;

/** A column of one of the totals, which is blank where that is 0. */
function figure(key, title, of, format, wrap = (text) => text) {
  const value = (row) => of(row.totals);
  const text = (row) => (value(row) > 0 ? format(value(row)) : "");
  return { key, title, value, text, cell: (row) => wrap(text(row)), kind: "number", descending: true };
}

/** A column of text. A fold shows it only if all its jobs agree, and otherwise counts the different ones. */
function shared(key, title, of, noun) {
  function text(row) {
    const texts = new Set(row.members.map((job) => of(job, row)).filter(Boolean));
    return texts.size > 1 ? plural(texts.size, noun) : legible([...texts].join());
  }
  return { key, title, text };
}

/** The tasks of an array have one id in a fold. */
function slurmId(job, row) {
  const id = job.attempts.at(-1)?.slurm_id;
  return row.job ? id : id?.split("_")[0];
}

function usefulInWords({ totals }) {
  if (totals.useful !== null) return percentage(totals.useful);
  return totals.untimed ? "?" : "";
}

/** What these jobs of a fold say, the commonest first. Unless all say the same, it tells which or how many do. */
function commonest(jobs, all, says) {
  const groups = [...Map.groupBy(jobs.filter(says), says)].sort((a, b) => b[1].length - a[1].length);
  const who = (alike) => (alike.length > 1 ? plural(alike.length, "job") : alike[0].title);
  const tell = ([text, alike]) => (alike.length < all ? `${who(alike)}: ${text}` : text);
  const told = groups.slice(0, MOST_REASONS).map(tell);
  return groups.length > told.length ? [...told, plural(groups.length - told.length, "other reason")] : told;
}

/** What is wrong, or if nothing is, what they wait for or are for. Then what is outdated. */
function foldNote(members) {
  const troubled = members.filter((job) => needsAttention(job.state));
  const outdated = members.filter((job) => job.outdated);
  const causes = commonest(outdated, outdated.length, (job) => job.outdated).join(", ");
  return [
    ...commonest(troubled.length ? troubled : members, members.length, (job) => job.reason || job.description),
    ...(causes ? [`${whole(outdated.length)} of ${whole(members.length)} outdated (${causes})`] : []),
  ].join("; ");
}

const note = ({ job, members }) => (job ? whyInWords(job) || job.description : foldNote(members));

/** A fold has the state of its jobs that matters most, and says how many have it. */
function leadingState({ members }) {
  const counts = tally(members);
  return counts.find(([state]) => needsAttention(state)) ?? counts[0];
}

function stateInWords(row) {
  const [state, count] = leadingState(row);
  return row.job ? state : `${whole(count)} ${state}`;
}

function stateCell(row) {
  if (row.job) return badge(row.job.state);
  return el("span", { class: "states", title: statesInWords(row.members) }, stateInWords(row), stateMeter(row.members));
}

const nameCell = (row) => (row.job ? jobNameCell(row.job) : foldName(row));

const COLUMNS = [
  { key: "name", title: "Job", kind: "name", text: rowNameInWords, cell: nameCell, extra: 24 },
  {
    key: "state",
    title: "State",
    value: (row) => STATES.indexOf(leadingState(row)[0]),
    text: stateInWords,
    cell: stateCell,
    extra: 16,
  },
  shared("cluster", "Cluster", (job) => severalClusters && job.cluster, "cluster"),
  figure("attempts", "Attempts", (totals) => totals.attempts, whole),
  figure("preemptions", "Preempted", (totals) => totals.preemptions, whole),
  figure("time", "Time", (totals) => totals.seconds, duration),
  {
    key: "useful",
    title: "Useful",
    kind: "number",
    value: (row) => row.totals.useful ?? Infinity,
    text: usefulInWords,
  },
  figure("gpu", "GPU-h", (totals) => totals.used.gpus, hours),
  figure("gpu-lost", "GPU-h lost", (totals) => totals.lost.gpus, hours, loss),
  figure("cpu", "CPU-h", (totals) => totals.used.cpus, hours),
  figure("cpu-lost", "CPU-h lost", (totals) => totals.lost.cpus, hours, loss),
  shared("id", "Slurm id", slurmId, "id"),
  shared("commit", "Commit", (job) => shortCommit(job.attempts.at(-1) ?? {}), "commit"),
  { key: "note", title: "Note", kind: "note", text: note },
];

/** Compares two rows by the column that the view sorts by. What has no value comes last, in either direction. */
function rowOrder() {
  const [column, sign] = sortedBy("sort", COLUMNS);
  if (!column) return () => 0;
  const valueOf = (row) => (row.sortValue ??= (column.value ?? column.text)(row));
  const isBlank = (value) => value === "" || value === Infinity;
  return (first, second) => {
    const [a, b] = [valueOf(first), valueOf(second)];
    if (isBlank(a) || isBlank(b)) return isBlank(a) - isBlank(b);
    return sign * (column.value ? a - b : collator.compare(a, b));
  };
}

const drawJobGrid = grid(byId("table"), {
  sortKey: "sort",
  columns: COLUMNS,
  pick: pickRow,
  attributes: rowAttributes,
});

function drawTable(rows, rewind) {
  const all = plural(jobs.length, "job");
  byId("count").textContent = shown.length < jobs.length ? `${whole(shown.length)} of ${all}` : all;
  drawUnfoldButton(rows);
  drawJobGrid(rows, rewind);
}
