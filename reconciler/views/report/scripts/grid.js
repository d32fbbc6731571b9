// A table whose columns sort, are as wide as what they hold, and are left out if they hold nothing.
// Where a column has no room for the notes, each goes beneath its row.

const ROW = 36;
const LINE = 16;
const MOST_LINES = 6;
const CELL_PADDING = 18;
const NAME_PADDING = 30;
const NOTE_PADDING = 48;
const WIDEST_CELL = 260;

/** A name's lines are broken after its commas. */
const namePieces = (name) => name.split(/(?<=,)/);

function jobNameCell({ title, manifest }) {
  const stem = title.startsWith(manifest) ? manifest : "";
  const pieces = namePieces(title.slice(stem.length));
  return pieces.map((keys, n) => el("span", { class: "piece" }, !n && stem, el("span", { class: "keys" }, keys)));
}

const heightOf = (pieces, width) => LINE * Math.min(linesOf(pieces, width), MOST_LINES) + 4;

/** The height of as many of the first rows as fit, so that the window cuts none in half. */
function wholeRows(heights, most) {
  let total = 0;
  for (const height of heights) {
    if (total + height > most) break;
    total += height;
  }
  return total;
}

/**
 * Gives the function that draws rows in `viewport`. The order is kept in the view under `sortKey`.
 * The first column is the name, and the last is the note.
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

  /** The first column stays in sight, so it may take only a part of the width. */
  function widthFor({ kind, title, text, extra = 0 }) {
    const wanted = Math.max(widthOf(rows.map(text), kind === "name" ? 600 : 400) + extra, widthOf([`${title} ↓`]));
    const most = { name: viewport.clientWidth * (isNarrow() ? 0.5 : 0.3), note: Infinity }[kind] ?? WIDEST_CELL;
    return Math.floor(Math.min(wanted + CELL_PADDING, most));
  }

  function layout() {
    const [widths, room] = [filled.map(widthFor), viewport.clientWidth];
    const note = filled.find(({ kind }) => kind === "note");
    const isBeneath = Boolean(note) && sum(widths, (width) => width) > room && !isPrinting();
    if (isBeneath) widths.pop();
    viewport.classList.toggle("notes-beneath", isBeneath);
    viewport.style.setProperty("--columns", widths.map((width) => `minmax(${width}px, ${width}fr)`).join(" "));
    viewport.style.setProperty("--least", `${sum(widths, (width) => width)}px`);
    viewport.style.setProperty("--room", `${room}px`);
    const heights = rows.map((row) => {
      const nameHeight = heightOf(namePieces(filled[0].text(row)), widths[0] - NAME_PADDING);
      const noteWords = isBeneath && note.text(row).match(/\S+\s*/g);
      return Math.max(ROW, nameHeight) + (noteWords ? heightOf(noteWords, room - NOTE_PADDING) : 0);
    });
    viewport.style.setProperty("--tallest", `${ROW + wholeRows(heights, isNarrow() ? 540 : 680)}px`);
    return stack(heights);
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
