// Builds nodes, and measures the room that they have.

const byId = (id) => document.getElementById(id);

/** Strings become text nodes, never markup. `style` is an object, as the page's policy forbids the attribute. */
function fill(node, { style = {}, ...attributes }, children) {
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}
const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const button = (onclick, attributes, ...children) => el("button", { type: "button", onclick, ...attributes }, children);
const dot = (state) => el("i", { class: `dot ${tone(state)}` });
const badge = (state) => el("span", { class: `badge ${tone(state)}` }, words(state));
const loss = (text) => el("span", { class: "loss" }, text);

/** A bar of shares, from pairs of a tone and an amount. */
function meter(parts) {
  const piece = ([kind, amount]) => amount > 0 && el("i", { class: kind, style: { flex: `${amount * 1e6} 0 0` } });
  return el("div", { class: "meter" }, parts.map(piece));
}

const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const greatest = (items, of) => items.reduce((most, item) => Math.max(most, of(item)), 0);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const percent = (fraction) => `${(100 * fraction).toFixed(3)}%`;

const isPrinting = () => document.body.classList.contains("printing");
const isNarrow = () => document.body.classList.contains("narrow");

const ruler = document.createElement("canvas").getContext("2d");

const measured = new Map();

/** The pixels that a text takes in a row, where all digits are as wide as 0. */
function textWidth(text, weight = 400) {
  const [font, shape] = [`${weight} 12.5px system-ui, sans-serif`, text.replace(/\d/g, "0")];
  if (!measured.has(font + shape)) {
    ruler.font = font;
    measured.set(font + shape, ruler.measureText(shape).width);
  }
  return measured.get(font + shape);
}

/** Of the widest of these texts. Only the longest few are measured. */
function widthOf(texts, weight) {
  const longest = texts.toSorted((a, b) => b.length - a.length).slice(0, 20);
  return Math.ceil(greatest(longest, (text) => textWidth(text, weight)));
}

/** How many lines these pieces of text fill. One is broken only if it is longer than a line. */
function linesOf(pieces, room) {
  let [lines, used] = [0, Infinity];
  for (const width of pieces.map((piece) => textWidth(piece))) {
    if (used + width <= room) {
      used += width;
    } else {
      lines += Math.ceil(width / room);
      used = Math.min(width, room);
    }
  }
  return lines;
}
