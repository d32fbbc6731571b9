// The manifests in columns, each to the right of all that it needs. Those with no arrow fill rows below.

const NODE = { width: 196, height: 62, across: 252, down: 80, margin: 16 };
const MOST_ARROWS = 300;

const manifests = new Map();
for (const job of jobs) {
  if (!manifests.has(job.manifest)) manifests.set(job.manifest, { name: job.manifest, jobs: [], needs: [], feeds: [] });
  manifests.get(job.manifest).jobs.push(job);
}
for (const [name, needed] of Object.entries(data.needs)) {
  const node = manifests.get(name);
  for (const other of node ? needed.map((each) => manifests.get(each)) : []) {
    if (!other || other === node) continue;
    node.needs.push(other);
    other.feeds.push(node);
  }
}

/** Gives every node a column and a row, and returns them in reading order. */
function arrange(perRow) {
  const all = [...manifests.values()];
  const linked = all.filter((node) => node.needs.length || node.feeds.length);
  const columns = [];
  for (const node of all) node.column = node.row = undefined;
  // Jobs come after those that they need, so one sweep is enough.
  for (const node of linked) {
    node.column = node.needs.reduce((column, need) => Math.max(column, (need.column ?? -1) + 1), 0);
    (columns[node.column] ??= []).push(node);
  }
  let rows = 0;
  for (const column of columns) {
    for (const node of column)
      node.wish = node.needs.length && sum(node.needs, (need) => need.row ?? 0) / node.needs.length;
    let row = -1;
    for (const node of column.sort((a, b) => a.wish - b.wish))
      node.row = row = Math.max(row + 1, Math.floor(node.wish));
    rows = Math.max(rows, row + 1);
  }
  const loose = all.filter((node) => node.column === undefined);
  loose.forEach((node, n) => Object.assign(node, { column: n % perRow, row: rows + Math.floor(n / perRow) }));
  for (const node of all) {
    Object.assign(node, { x: NODE.margin + node.column * NODE.across, y: NODE.margin + node.row * NODE.down });
  }
  return [...columns.flat(), ...loose];
}

let placed = [];

function graphLayout() {
  const room = byId("graph").clientWidth - 2 * NODE.margin + NODE.across - NODE.width;
  placed = arrange(Math.max(1, Math.floor(room / NODE.across)));
  const far = (of) => placed.reduce((most, node) => Math.max(most, of(node)), 0) + NODE.margin;
  return {
    count: placed.length,
    width: far((node) => node.x + NODE.width),
    height: far((node) => node.y + NODE.height),
    box: (i) => ({ ...NODE, x: placed[i].x, y: placed[i].y }),
    inSight: (left, top, right, bottom) =>
      placed.flatMap(({ x, y }, i) =>
        x + NODE.width > left && x < right && y + NODE.height > top && y < bottom ? i : [],
      ),
  };
}

/** One that skips a column travels in the gap between two rows, where no node can hide it. */
function arrow(from, to) {
  const gap = NODE.across - NODE.width;
  const [x0, y0, x1, y1] = [from.x + NODE.width, from.y + NODE.height / 2, to.x - 6, to.y + NODE.height / 2];
  const bend = (xa, ya, xb, yb) => `C${(xa + xb) / 2},${ya} ${(xa + xb) / 2},${yb} ${xb},${yb}`;
  const between = from.y + (NODE.height + NODE.down) / 2;
  const detour = `${bend(x0, y0, x0 + gap, between)}H${to.x - gap}${bend(to.x - gap, between, x1, y1)}`;
  const picked = [from.name, to.name].includes(view.get("manifest"));
  return svg(
    "g",
    { class: picked ? "arrow picked" : "arrow", "data-from": from.name, "data-to": to.name },
    svg("path", { d: `M${x0},${y0}${to.column - from.column > 1 ? detour : bend(x0, y0, x1, y1)}` }),
    svg("polygon", { points: `${x1 - 1},${y1 - 4} ${x1 + 6},${y1} ${x1 - 1},${y1 + 4}` }),
  );
}

function arrows(seen) {
  const near = new Set(seen.map((i) => placed[i]));
  const [within, leaving] = [[], []];
  for (const node of near) {
    for (const need of node.needs) (near.has(need) ? within : leaving).push([need, node]);
    for (const fed of node.feeds) if (!near.has(fed)) leaving.push([node, fed]);
  }
  const pairs = [...within, ...leaving.slice(0, MOST_ARROWS)];
  return [
    svg(
      "svg",
      { "aria-hidden": true },
      pairs.map((pair) => arrow(...pair)),
    ),
  ];
}

function drawNode(i) {
  const node = placed[i];
  const counts = (node.counts ??= tally(node.jobs));
  const worstFirst = counts.toSorted(([a], [b]) => (tone(b) === "bad") - (tone(a) === "bad"));
  const states =
    node.jobs.length > 1 ? worstFirst.map(([state, n]) => `${whole(n)} ${state}`).join(", ") : counts[0][0];
  const needs = node.needs
    .slice(0, 20)
    .map((need) => need.name)
    .join(", ");
  const title = legible(`${node.name}: ${states}${needs && `; needs ${needs}`}`);
  const style = { width: `${NODE.width}px`, height: `${NODE.height}px` };
  return el(
    "div",
    {
      class: "node",
      role: "option",
      "aria-selected": node.name === view.get("manifest"),
      title,
      "aria-label": title,
      style,
    },
    el("b", {}, legible(node.name)),
    el("span", { class: "small quiet" }, states),
    stateMeter(counts),
  );
}

const drawGraph = windowed(byId("graph"), {
  layout: graphLayout,
  draw: drawNode,
  backdrop: arrows,
  pick: (i) => view.toggle("manifest", placed[i].name),
});
