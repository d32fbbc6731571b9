// A metric against a matrix key, with a dot for each job, coloured by another key.

const PLOT = { height: 300, left: 64, right: 24, top: 24, bottom: 44 };
const COLOURS = ["#2a78d6", "#eb6834", "#1baf7a", "#a05fd0", "#d9a000", "#e0569b", "#3fb2c9", "#8c6d46"];

const keyNames = resultColumns.slice(0, data.results.keys);
const metricNames = resultColumns.filter(
  (_, column) => column >= keyNames.length && data.results.jobs.some(({ cells }) => typeof cells[column] === "number"),
);
const valueCount = (name) => new Set(data.results.jobs.map(({ cells }) => cells[keyNames.indexOf(name)])).size;
const [firstKey = keyNames[0], ...otherKeys] = keyNames.filter((name) => valueCount(name) > 1);
const secondKey = otherKeys.find((name) => valueCount(name) <= COLOURS.length) ?? "none";
const CHOICES = {
  y: { names: metricNames, usual: metricNames[0] },
  x: { names: keyNames, usual: firstKey },
  by: { names: ["none", ...keyNames], usual: secondKey },
};
const chosen = (role) => (CHOICES[role].names.includes(view.get(role)) ? view.get(role) : CHOICES[role].usual);

for (const [role, { names }] of Object.entries(CHOICES)) {
  byId(`plot-${role}`).append(...names.map((name) => el("option", { value: name }, name)));
  byId(`plot-${role}`).addEventListener("change", (event) => view.set({ [role]: event.target.value }));
}
byId("plot-part").hidden = !(keyNames.length && metricNames.length);

const distinct = (cells) => [...new Set(cells)].sort(compareCells);

/** A few round numbers between these two, no closer than `leastStep`. */
function roundMarks(low, high, leastStep) {
  const rough = Math.max((high - low) / 8, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const [first, last] = [Math.ceil(low / step), Math.floor(high / step)];
  return Array.from({ length: last - first + 1 }, (_, n) => (first + n) * step);
}

/** Gives a number's place, from 0 to 1. Values that span a hundredfold, as learning rates do, go by their logarithm. */
function numberScale(numbers) {
  const [least, most] = [numbers.reduce((a, b) => Math.min(a, b)), numbers.reduce((a, b) => Math.max(a, b))];
  const isLog = least > 0 && most / least >= 99;
  const [there, back] = isLog ? [Math.log10, (power) => 10 ** power] : [(n) => n, (n) => n];
  const [low, span] = [there(least), there(most) - there(least)];
  const marks = span ? roundMarks(low, low + span, isLog ? 1 : 0).map(back) : [least];
  return { isLog, marks, place: (cell) => (span ? 0.04 + (0.92 * (there(asNumber(cell)) - low)) / span : 0.5) };
}

function keyScale(cells) {
  const values = distinct(cells);
  const places = new Map(values.map((value, n) => [value, (n + 0.5) / values.length]));
  const isNumeric = values.every((value) => Number.isFinite(asNumber(value)));
  const scale = isNumeric ? numberScale(values.map(asNumber)) : { place: (cell) => places.get(cell) };
  return { ...scale, marks: values };
}

/** The marks whose labels have room, from the left. */
function spaced(marks, at) {
  let free = -Infinity;
  return marks.filter((mark) => {
    const half = 4 * Math.min(cellText(mark).length, 20) + 6;
    if (at(mark) - half < free) return false;
    free = at(mark) + half;
    return true;
  });
}

function drawPlot(ranked) {
  if (byId("plot-part").hidden) return;
  for (const role of Object.keys(CHOICES)) byId(`plot-${role}`).value = chosen(role);
  const [x, y, by] = ["x", "y", "by"].map((role) => resultColumns.indexOf(chosen(role)));
  const dots = ranked
    .map((job) => ({ job, cells: resultOf(job).cells }))
    .filter(({ cells }) => cells[x] != null && typeof cells[y] === "number");

  const groups = distinct(dots.map(({ cells }) => cells[by]));
  const isColoured = by >= 0 && groups.length <= COLOURS.length;
  const colour = (cell) => COLOURS[isColoured ? groups.indexOf(cell) : 0];
  const key = (cell) => el("span", {}, el("i", { class: "dot", style: { "--tone": colour(cell) } }), cellText(cell));
  const notes = [
    by >= 0 && !isColoured && `${chosen("by")} has too many values to colour`,
    dots.length < ranked.length && `${plural(ranked.length - dots.length, "job")} with no such number left out`,
  ];
  byId("plot-legend").replaceChildren(
    ...(isColoured ? groups.map(key) : []),
    ...notes.filter(Boolean).map((text) => el("span", {}, text)),
  );
  byId("plot").setAttribute("aria-label", `${chosen("y")} against ${chosen("x")}. The table has the same values.`);
  byId("plot").replaceChildren(...(dots.length ? plotOf(dots, x, y, (cells) => colour(cells[by])) : []));
}

function plotOf(dots, x, y, colour) {
  const [right, bottom] = [byId("plot").clientWidth - PLOT.right, PLOT.height - PLOT.bottom];
  const [across, up] = [keyScale(dots.map(({ cells }) => cells[x])), numberScale(dots.map(({ cells }) => cells[y]))];
  const atX = (cell) => PLOT.left + across.place(cell) * (right - PLOT.left);
  const atY = (cell) => bottom - up.place(cell) * (bottom - PLOT.top);
  const level = (mark) => [
    svg("line", { x1: PLOT.left, x2: right, y1: atY(mark), y2: atY(mark) }),
    svg("text", { x: PLOT.left - 8, y: atY(mark) + 4, "text-anchor": "end" }, cellText(mark)),
  ];
  const label = (mark) =>
    svg("text", { x: atX(mark), y: bottom + 16, "text-anchor": "middle" }, cellText(mark).slice(0, 20));
  const circle = ({ job, cells }) =>
    svg(
      "circle",
      { cx: atX(cells[x]), cy: atY(cells[y]), r: 4, fill: colour(cells), onclick: () => view.set({ job: job.title }) },
      svg("title", {}, `${job.title}: ${cellText(cells[y])}`),
    );
  const caption = (role, scale) => chosen(role) + (scale.isLog ? " (log scale)" : "");
  return [
    ...up.marks.flatMap(level),
    ...spaced(across.marks, atX).map(label),
    svg("text", { class: "axis", x: 16, y: 12 }, caption("y", up)),
    svg("text", { class: "axis", x: right, y: bottom + 34, "text-anchor": "end" }, caption("x", across)),
    ...dots.map(circle),
  ];
}
