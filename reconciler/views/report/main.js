// Draws the page from the view, at first and whenever that changes.

let lastListed;

function render() {
  const listed = JSON.stringify(["q", "state", "manifest", "sort", "rank"].map(view.get));
  const relist = listed !== lastListed;
  lastListed = listed;
  document.documentElement.dataset.theme = view.get("theme");
  if (relist) {
    byId("query").value = view.get("q");
    view.filter();
    drawChips();
    drawSummary();
  }
  drawTimeline(relist);
  drawGraph();
  drawTable(relist);
  drawResults(relist);
  drawDetails();
}

byId("made").append(
  `As of ${clock({ dateStyle: "long", timeStyle: "long" })(data.now)}`,
  ...(data.commit ? [" · at commit ", el("code", {}, shortCommit(data))] : []),
);
for (const [cluster, trouble] of Object.entries(data.unreachable)) {
  byId("alerts").append(el("p", { class: "alert" }, legible(`Cluster ${cluster} is left out: ${trouble}`)));
}

byId("query").addEventListener("input", (event) => view.set({ q: event.target.value }));
byId("clear").addEventListener("click", () => {
  view.set({ q: "", state: "", manifest: "" });
  byId("query").focus();
});
byId("theme").addEventListener("click", () => {
  const dark = view.get("theme") ? view.get("theme") === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  view.set({ theme: dark ? "light" : "dark" });
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("query")) return;
  event.preventDefault();
  byId("query").focus();
});
addEventListener("hashchange", () => {
  view.values = new URLSearchParams(location.hash.slice(1));
  render();
});
addEventListener("resize", render);
render();
