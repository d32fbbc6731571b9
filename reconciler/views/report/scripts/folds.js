// The rows of the timeline and the table. A row is one job, or a fold that stands for the jobs of one manifest.

const FEW_JOBS = 20;
const SMALLEST_FOLD = 4;

const jobRow = (job, inFold) => ({ job, inFold, members: [job], title: job.title, totals: job.totals });

/** A fold starts closed, unless there is nothing else to see. The view lists those that the reader has changed. */
function foldRow(manifest, members) {
  const isOpen =
    members.length === shown.length ? !view.all("closed").includes(manifest) : view.all("open").includes(manifest);
  return { manifest, isOpen, members, title: legible(manifest), totals: totalsOf(members) };
}

/** Unless `compare` says otherwise, jobs keep their order, but in a fold those that failed come first. */
function foldedRows(compare) {
  const byPlace = (a, b) => a.members[0].order - b.members[0].order;
  const byAttention = (a, b) => needsAttention(b.job.state) - needsAttention(a.job.state);
  const top = [...Map.groupBy(shown, (job) => job.manifest)].flatMap(([manifest, members]) => {
    const isSweep = shown.length > FEW_JOBS && members.length >= SMALLEST_FOLD;
    return isSweep ? foldRow(manifest, members) : members.map((job) => jobRow(job, false));
  });
  top.sort((a, b) => compare(a, b) || byPlace(a, b));
  return top.flatMap((row) => {
    const inside = row.isOpen ? row.members.map((job) => jobRow(job, true)) : [];
    return [row, ...inside.sort((a, b) => compare(a, b) || byAttention(a, b))];
  });
}

function setFolds(folds, isOpen) {
  const changed = folds.map((fold) => fold.manifest);
  const others = (key) => view.all(key).filter((manifest) => !changed.includes(manifest));
  const startsOpen = folds[0].members.length === shown.length;
  view.set({
    open: others("open").concat(isOpen && !startsOpen ? changed : []),
    closed: others("closed").concat(!isOpen && startsOpen ? changed : []),
  });
}

const pickRow = (row) => (row.job ? view.set({ job: row.job.title }) : setFolds([row], !row.isOpen));

function foldName({ title, members }) {
  const count = el("span", { class: "quiet" }, ` × ${whole(members.length)}`);
  return [el("i", { class: "twist" }), el("b", {}, title), count];
}
const rowNameInWords = ({ job, title, members }) => (job ? title : `${title} × ${whole(members.length)}`);

const rowAttributes = (row) => (row.job ? { "data-in-fold": row.inFold } : { "aria-expanded": row.isOpen });

function drawUnfoldButton(rows) {
  const folds = rows.filter((row) => !row.job);
  const isAnyClosed = folds.some((fold) => !fold.isOpen);
  Object.assign(byId("unfold"), {
    hidden: !folds.length,
    textContent: isAnyClosed ? "Unfold all" : "Fold all",
    onclick: () => setFolds(folds, isAnyClosed),
  });
}
