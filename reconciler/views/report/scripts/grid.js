// A table whose columns sort, are as wide as what they hold, and are left out if they hold nothing.

const ROW = 36;
const CELL_PADDING = 18;
const WIDEST_CELL = 260;
const NARROWEST_NOTE = 260;

/**
 * Gives the function that draws rows in `viewport`. The order is kept in the view under `sortKey`.
 * A column has a `title`, a `key` to sort by, and `text(row)`. It may have a `kind`, which is its cells' class,
 * `cell(row)` for a node in place of the text, the `extra` pixels that this takes, and `descending` to sort so first.
 */
function grid(viewport, { sortKey, columns, pick, attributes = () => ({}) }) {
  const head = viewport.appendChild(el("div", { class: "row head", role: "row", "aria-rowindex": 1 }));
  const headers = new Map(columns.map((column) => [column, head.appendChild(header(column))]));
  let [rows, filled] = [[], []];

  function header({ key, title, kind, descending }) {
    const cycle = descending ? [`-${key}`, key, ""] : [key, `-${key}`, ""];
    const sort = () => view.set({ [sortKey]: cycle[cycle.indexOf(view.get(sortKey)) + 1] ?? cycle[0] });
    return el("div", { role: "columnheader", class: kind }, key ? button(sort, { title }, title) : title);
  }

  function drawRow(i) {
    const cells = filled.map(({ kind, text, cell = text }) =>
      el("div", { role: "gridcell", class: kind, title: text(rows[i]) }, el("span", {}, cell(rows[i]))),
    );
    return el("div", { class: "row", role: "row", "aria-rowindex": i + 2, ...attributes(rows[i]) }, cells);
  }

  /** The first column stays in sight, so it may take only a part of the width. A note takes what is left. */
  function widthFor({ kind, title, text, extra = 0 }) {
    const wanted = Math.max(widthOf(rows.map(text), kind === "name" ? 600 : 400) + extra, widthOf([`${title} ↓`]));
    const most = { name: viewport.clientWidth * (isNarrow() ? 0.45 : 0.3), note: NARROWEST_NOTE }[kind] ?? WIDEST_CELL;
    return Math.floor(Math.min(wanted + CELL_PADDING, most));
  }

  function layout() {
    const widths = filled.map(widthFor);
    const hasNote = filled.some(({ kind }) => kind === "note");
    const tracks = widths.map((width, n) =>
      hasNote && filled[n].kind !== "note" ? `${width}px` : `minmax(${width}px, ${width}fr)`,
    );
    viewport.style.setProperty("--columns", tracks.join(" "));
    viewport.style.setProperty("--least", `${sum(widths, (width) => width)}px`);
    return stack(rows.length, ROW);
  }

  const redraw = windowed(viewport, { layout, draw: drawRow, pick: (i) => pick(rows[i]) });

  return function drawGrid(newRows, rewind) {
    rows = newRows;
    filled = columns.filter(({ text }) => rows.some(text));
    const sort = view.get(sortKey);
    for (const [column, node] of headers) {
      const direction = sort === column.key ? "ascending" : sort === `-${column.key}` ? "descending" : "none";
      node.setAttribute("aria-sort", direction);
      node.hidden = !filled.includes(column);
    }
    viewport.setAttribute("aria-rowcount", rows.length + 1);
    redraw(rewind);
  };
}

/** The column that the view sorts by under `sortKey`, if any, and 1 or -1 for the direction. */
function sortedBy(sortKey, columns) {
  const sort = view.get(sortKey);
  return [columns.find(({ key }) => key && key === sort.replace(/^-/, "")), sort.startsWith("-") ? -1 : 1];
}
