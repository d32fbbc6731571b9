// The stretch of time that the timeline shows, and the buttons, keys and drags that change it.

const SHORTEST_SPAN = 1;

/** In seconds: what is in sight, and all that there is to see. In pixels: the width of the tracks. */
const range = { from: 0, to: 1, first: 0, last: 1, pixels: 1 };

/** Where a time is on a track, from 0 to 1. */
const share = (time) => (time - range.from) / (range.to - range.from);
const endOf = ({ ended, state, submitted }) =>
  ended ?? (["waiting", "queued", "running"].includes(state) ? data.now : submitted);

/** The starts and ends of the runs that are shown, or if nothing has run, of the waits. */
function busyTimes() {
  const runs = shown.flatMap((job) => job.runs).map((run) => [run.started, run.started + run.seconds]);
  return runs.length ? runs : shown.flatMap((job) => job.attempts).map((each) => [each.submitted, endOf(each)]);
}
const isBusy = (from, to) => busyTimes().some(([start, end]) => start < to && end > from);

function zoomedRange() {
  const [from, to] = view.get("time").split("-").map(Number);
  return from < to && to < 1e11 ? { from, to } : null;
}

/** A new filter keeps the zoom only if any of its jobs ran then. */
function dropEmptyZoom() {
  const zoomed = zoomedRange();
  if (zoomed && !isBusy(zoomed.from, zoomed.to)) view.values.delete("time");
}

function measureRange() {
  let [first, last] = [data.now, 0];
  for (const attempt of shown.flatMap((job) => job.attempts)) {
    first = Math.min(first, attempt.submitted, attempt.runs[0]?.started ?? first);
    last = Math.max(last, endOf(attempt));
  }
  last = Math.max(first, last);
  const margin = Math.max((last - first) * 0.015, SHORTEST_SPAN);
  Object.assign(range, { first: first - margin, last: last + margin, pixels: byId("ticks").clientWidth });
  Object.assign(range, zoomedRange() ?? { from: range.first, to: range.last });
}

function showAround(middle, wantedSpan) {
  const span = Math.max(wantedSpan, SHORTEST_SPAN);
  const from = clamp(middle - span / 2, range.first, range.last - span);
  const time = [from, from + span].map((each) => Number(each.toFixed(2))).join("-");
  view.set({ time: span < 0.99 * (range.last - range.first) ? time : "" });
}

const middleOfRange = () => (range.from + range.to) / 2;
const pan = (part) => showAround(middleOfRange() + part * (range.to - range.from), range.to - range.from);
const zoomOut = () => showAround(middleOfRange(), 2 * (range.to - range.from));

/** Where nothing ran in the middle, it closes in on the nearest run. */
function zoomIn() {
  const [middle, span] = [middleOfRange(), (range.to - range.from) / 2];
  if (isBusy(middle - span / 4, middle + span / 4)) return showAround(middle, span);
  const nearer = (a, b) => (Math.abs(a - middle) <= Math.abs(b - middle) ? a : b);
  const edges = busyTimes().flat();
  showAround(edges.length ? edges.reduce(nearer) : middle, span);
}

const MOVES = [
  { keys: ["ArrowLeft"], sign: "←", title: "Earlier", move: () => pan(-0.3) },
  { keys: ["ArrowRight"], sign: "→", title: "Later", move: () => pan(0.3) },
  { keys: ["-"], sign: "−", title: "Zoom out", move: zoomOut },
  { keys: ["+", "="], sign: "+", title: "Zoom in", move: zoomIn },
  { keys: ["0"], sign: "All", title: "Show all the time", move: () => view.set({ time: "" }) },
];
byId("zoom").append(...MOVES.map(({ sign, title, move }) => button(move, { title, "aria-label": title }, sign)));

/** The keys work wherever they mean nothing else. In the graph and the tables, the arrows scroll. */
addEventListener("keydown", (event) => {
  const found = MOVES.find(({ keys }) => keys.includes(event.key));
  if (!found || event.ctrlKey || event.metaKey || event.altKey) return;
  const scrolls = event.key.startsWith("Arrow") && event.target.closest("#graph, .grid");
  if (scrolls || event.target.closest("input, select, dialog")) return;
  event.preventDefault();
  found.move();
});

byId("load").addEventListener("pointerdown", (down) => {
  const load = byId("load");
  const at = (event) => clamp((event.clientX - load.getBoundingClientRect().left) / range.pixels, 0, 1);
  const ends = (event) => [at(down), at(event)].sort((a, b) => a - b);
  const brush = load.appendChild(el("i", { class: "brush" }));
  load.setPointerCapture(down.pointerId);
  load.onpointermove = (event) => {
    const [from, to] = ends(event);
    Object.assign(brush.style, { left: percent(from), width: percent(to - from) });
  };
  load.onpointerup = load.onpointercancel = (event) => {
    const [[from, to], span] = [ends(event), range.to - range.from];
    load.onpointermove = load.onpointerup = load.onpointercancel = null;
    brush.remove();
    if (event.type === "pointerup" && to - from > 0.005)
      showAround(range.from + (span * (from + to)) / 2, span * (to - from));
  };
});
