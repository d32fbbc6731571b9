// Places the manifests: each pipeline on rows of its own, with a manifest to the right of all that it needs.
// Those with no arrow fill the rows below.

const NODE = { height: 62, down: 80, gap: 44, margin: 16, narrowest: 136, widest: 220 };

const manifests = new Map(
  [...Map.groupBy(jobs, (job) => job.manifest)].map(([name, members]) => [
    name,
    { name, members, needs: new Set(), feeds: new Set() },
  ]),
);
for (const need of needs) {
  const nodesOf = (members) => new Set(members.map((job) => manifests.get(job.manifest)));
  for (const from of nodesOf(need.upstream)) {
    for (const to of nodesOf(need.downstream)) {
      if (from === to) continue;
      to.needs.add(from);
      from.feeds.add(to);
    }
  }
}
const isLinked = (node) => node.needs.size + node.feeds.size > 0;

/** The linked manifests, in groups that have no arrow between them. Each keeps the order of its jobs. */
function connectedGroups() {
  const linked = [...manifests.values()].filter(isLinked);
  const firstOf = new Map();
  for (const first of linked) {
    if (firstOf.has(first)) continue;
    const group = new Set([first]);
    for (const node of group) {
      firstOf.set(node, first);
      for (const next of [...node.needs, ...node.feeds]) group.add(next);
    }
  }
  return [...Map.groupBy(linked, (node) => firstOf.get(node)).values()];
}

function needsFirst(group) {
  const sorted = new Set(group.filter((node) => !node.needs.size));
  const unmet = new Map(group.map((node) => [node, node.needs.size]));
  for (const node of sorted) {
    for (const fed of node.feeds) {
      unmet.set(fed, unmet.get(fed) - 1);
      if (!unmet.get(fed)) sorted.add(fed);
    }
  }
  return new Set([...sorted, ...group]); // An invalid project may have a cycle.
}

/** Gives each node a column, and a row from `top` on that is level with what it needs. Returns them by column. */
function arrangeGroup(group, top) {
  const columns = [];
  for (const node of needsFirst(group)) {
    node.column = greatest([...node.needs], (need) => (need.column ?? -1) + 1);
    (columns[node.column] ??= []).push(node);
  }
  const level = (node) => sum([...node.needs], (need) => need.row ?? top) / node.needs.size || top;
  for (const column of columns) {
    let row = top - 1;
    for (const node of column.sort((a, b) => level(a) - level(b))) {
      node.row = row = Math.max(row + 1, Math.floor(level(node)));
    }
  }
  return columns.flat();
}

let linkedRows = 0;
const linkedNodes = connectedGroups().flatMap((group) => {
  const nodes = arrangeGroup(group, linkedRows);
  linkedRows = greatest(nodes, (node) => node.row + 1);
  return nodes;
});
const looseNodes = [...manifests.values()].filter((node) => !isLinked(node));
const nodes = [...linkedNodes, ...looseNodes];

/** Nodes are made narrower, down to a limit, so that the longest pipeline fits the room. */
function graphLayout(room) {
  const span = room - 2 * NODE.margin + NODE.gap;
  const columns = Math.max(
    greatest(linkedNodes, (node) => node.column + 1),
    isNarrow() ? 2 : 1,
  );
  const width = clamp(Math.floor(span / columns) - NODE.gap, NODE.narrowest, NODE.widest);
  const perRow = Math.max(1, Math.floor(span / (width + NODE.gap)));
  looseNodes.forEach((node, n) =>
    Object.assign(node, { column: n % perRow, row: linkedRows + Math.floor(n / perRow) }),
  );
  for (const node of nodes) {
    const [x, y] = [NODE.margin + node.column * (width + NODE.gap), NODE.margin + node.row * NODE.down];
    Object.assign(node, { x, y, width, height: NODE.height });
  }
  return {
    count: nodes.length,
    width: greatest(nodes, (node) => node.x + width) + NODE.margin,
    height: greatest(nodes, (node) => node.y + NODE.height) + NODE.margin,
    box: (i) => nodes[i],
    inSight: (left, top, right, bottom) =>
      nodes.flatMap(({ x, y }, i) => (x + width > left && x < right && y + NODE.height > top && y < bottom ? i : [])),
  };
}
