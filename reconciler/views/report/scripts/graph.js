// The manifests, and an arrow from each to those that need it. What the filters leave out is faded.

const MOST_ARROWS = 300;
const MOST_ROWS = 7;

let shownByManifest = new Map();
const isFaded = (node) => !shownByManifest.has(node.name);

/** One that skips a column travels in the gap between two rows, where no node can hide it. */
function arrow([from, to]) {
  const [x0, y0, x1, y1] = [from.x + from.width, from.y + NODE.height / 2, to.x - 6, to.y + NODE.height / 2];
  const bend = (xa, ya, xb, yb) => `C${(xa + xb) / 2},${ya} ${(xa + xb) / 2},${yb} ${xb},${yb}`;
  const between = from.y + (NODE.height + NODE.down) / 2;
  const detour = `${bend(x0, y0, x0 + NODE.gap, between)}H${to.x - NODE.gap}${bend(to.x - NODE.gap, between, x1, y1)}`;
  const look = isFaded(from) || isFaded(to) ? "faded" : view.get("pipeline") ? "picked" : "";
  return svg(
    "g",
    { class: `arrow ${look}`, "data-from": from.name, "data-to": to.name },
    svg("path", { d: `M${x0},${y0}${to.column - from.column > 1 ? detour : bend(x0, y0, x1, y1)}` }),
    svg("polygon", { points: `${x1 - 1},${y1 - 4} ${x1 + 6},${y1} ${x1 - 1},${y1 + 4}` }),
  );
}

function arrows(seen) {
  const near = new Set(seen.map((i) => nodes[i]));
  const [within, leaving] = [[], []];
  for (const node of near) {
    for (const need of node.needs) (near.has(need) ? within : leaving).push([need, node]);
    for (const fed of node.feeds) if (!near.has(fed)) leaving.push([node, fed]);
  }
  return svg("svg", { "aria-hidden": true }, [...within, ...leaving.slice(0, MOST_ARROWS)].map(arrow));
}

function drawNode(i) {
  const node = nodes[i];
  const members = shownByManifest.get(node.name) ?? node.members;
  const states = node.members.length > 1 ? statesInWords(members) : members[0].state;
  const needed = some(
    [...node.needs].map((need) => need.name),
    20,
  );
  const title = legible(`${node.name}: ${states}${needed && `; needs ${needed}`}`);
  const attributes = {
    class: isFaded(node) ? "node faded" : "node",
    role: "option",
    "aria-selected": node.name === view.get("pipeline"),
    "aria-label": title,
    title,
    style: { width: `${node.width}px` },
  };
  return el(
    "div",
    attributes,
    el("b", {}, legible(node.name)),
    el("span", { class: "small quiet" }, states),
    stateMeter(members),
  );
}

/** The window ends between two rows. On paper, the graph shrinks to the width of the page. */
function fittedLayout() {
  const graph = byId("graph");
  const shape = graphLayout(graph.clientWidth);
  const tallest = NODE.margin + MOST_ROWS * NODE.down;
  const isCut = shape.height > tallest && !isPrinting();
  graph.style.setProperty("--tallest", `${tallest}px`);
  graph.style.setProperty("--shrink", Math.min(1, graph.clientWidth / shape.width));
  byId("graph-count").textContent = plural(nodes.length, "manifest") + (isCut ? "; scroll for more" : "");
  return shape;
}

/** The filters that fade a manifest would hide its pipeline too, so picking it drops them. */
function pickNode(i) {
  if (isFaded(nodes[i])) view.set({ ...NO_FILTERS, pipeline: nodes[i].name });
  else view.toggle("pipeline", nodes[i].name);
}

const redrawGraph = windowed(byId("graph"), {
  layout: fittedLayout,
  draw: drawNode,
  backdrop: arrows,
  pick: pickNode,
});

function drawGraph() {
  shownByManifest = Map.groupBy(shown, (job) => job.manifest);
  redrawGraph();
}
