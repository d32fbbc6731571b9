// Draws the page from the view: at first, whenever that changes, and for printing.

const NARROW = 700;

const lastSeen = new Map();

/** Whether any of these keys of the view has changed since they were last asked about. */
function hasChanged(...keys) {
  const [name, now] = [keys.join(), JSON.stringify(keys.map(view.get))];
  const before = lastSeen.get(name);
  lastSeen.set(name, now);
  return before !== now;
}

function render() {
  document.documentElement.dataset.theme = isPrinting() ? "light" : view.get("theme");
  document.body.classList.toggle("narrow", innerWidth <= NARROW && !isPrinting());
  const isFiltered = hasChanged(...Object.keys(FILTERS));
  const [isSorted, isRanked] = [hasChanged("sort"), hasChanged("rank")];
  if (isFiltered) {
    applyFilters();
    dropEmptyZoom();
    drawFilters();
    drawSummary();
  }
  if (hasChanged("job")) drawDetails();
  if (!shown.length) return;
  const rows = foldedRows(rowOrder());
  drawGraph();
  drawTimeline(rows, isFiltered || isSorted);
  drawTable(rows, isFiltered || isSorted);
  drawResults(isFiltered || isRanked);
}

function renderFor(medium) {
  document.body.classList.toggle("printing", medium === "paper");
  render();
}

byId("made").append(
  `As of ${clock({ dateStyle: "long", timeStyle: "long" })(data.now)}`,
  ...(data.commit ? [" · at commit ", el("code", {}, shortCommit(data))] : []),
);
for (const [cluster, trouble] of Object.entries(data.unreachable)) {
  byId("alerts").append(el("p", { class: "alert" }, legible(`Cluster ${cluster} is left out: ${trouble}`)));
}
if (data.diagnostics.length) {
  const [{ file, line, message }, ...others] = data.diagnostics;
  const more = others.length ? ` \`reconciler validate\` lists ${others.length} more.` : "";
  const words = `The project is not valid, so some jobs are shown from their record alone. ${file}:${line}: ${message}`;
  byId("alerts").append(el("p", { class: "alert" }, legible(words + more)));
}

byId("theme").addEventListener("click", () => {
  const dark = view.get("theme") ? view.get("theme") === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  view.set({ theme: dark ? "light" : "dark" });
});
addEventListener("beforeprint", () => renderFor("paper"));
addEventListener("afterprint", () => renderFor("screen"));
addEventListener("resize", render);
render();
