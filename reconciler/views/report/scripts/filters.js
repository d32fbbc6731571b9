// The bar of filters, and the jobs that they let through.

const FILTERS = {
  q: (text) => `matching ${text}`,
  state: (state) => `in the state ${state}`,
  manifest: (name) => `of the manifest ${name}`,
  pipeline: (name) => `in the pipeline of ${name}`,
};
const NO_FILTERS = Object.fromEntries(Object.keys(FILTERS).map((key) => [key, ""]));

/** The jobs that pass every filter but that by state, and those that pass all. */
let matching = jobs;
let shown = jobs;

function applyFilters() {
  const [manifest, pipeline, state] = ["manifest", "pipeline", "state"].map(view.get);
  matching = jobsMatching(view.get("q"));
  if (manifest) matching = matching.filter((job) => job.manifest === manifest);
  if (pipeline) matching = matching.filter(pipelineOf(pipeline));
  shown = matching.filter((job) => !state || job.state === state);
}

function filtersInWords() {
  const used = Object.entries(FILTERS).filter(([key]) => view.get(key));
  return legible(used.map(([key, inWords]) => inWords(view.get(key))).join(", "));
}

function chip(key, value, ...children) {
  const attributes = { class: "chip", "data-chip": `${key}=${value}`, "aria-pressed": view.get(key) === value };
  return button(() => view.toggle(key, value), attributes, children);
}

function drawChips() {
  const counts = new Map(tally(matching));
  const focused = document.activeElement.dataset.chip;
  const states = tally(jobs).filter(([state]) => counts.has(state) || state === view.get("state"));
  const picks = ["manifest", "pipeline"].filter(view.get);
  const chips = [
    ...picks.map((key) => chip(key, view.get(key), `${key} ${legible(view.get(key))} ×`)),
    ...states.map(([state]) => chip("state", state, dot(state), state, el("b", {}, whole(counts.get(state) ?? 0)))),
  ];
  byId("chips").replaceChildren(...chips);
  chips.find((each) => each.dataset.chip === focused)?.focus();
}

function clearFilters() {
  view.set(NO_FILTERS);
  byId("query").focus();
}

/** In place of the whole page, which would have nothing in it. */
function drawNothing() {
  byId("nothing").hidden = shown.length > 0;
  document.querySelector("main").hidden = !shown.length;
  if (shown.length) return;
  const hints = valuesInWords(view.get("q")).map((hint) => el("p", { class: "quiet" }, hint));
  const filteredOut = [
    el("h2", {}, `There is no job ${filtersInWords()}.`),
    ...hints,
    button(clearFilters, { class: "on-screen" }, `Show all ${plural(jobs.length, "job")}`),
  ];
  byId("nothing").replaceChildren(...(jobs.length ? filteredOut : [el("h2", {}, "There are no jobs yet.")]));
}

function drawFilters() {
  byId("query").value = view.get("q");
  byId("clear").hidden = !filtersInWords();
  byId("filtered").textContent = filtersInWords() && `Only the jobs ${filtersInWords()}.`;
  drawChips();
  drawNothing();
}

byId("query").addEventListener("input", (event) => view.set({ q: event.target.value }));
byId("clear").addEventListener("click", clearFilters);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("query")) return;
  event.preventDefault();
  byId("query").focus();
});
