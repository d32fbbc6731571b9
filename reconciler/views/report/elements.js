// Nodes, words and numbers, and the list that draws only what is in sight.

const byId = (id) => document.getElementById(id);

/** Strings become text nodes, never markup. `style` is an object, as the page's policy forbids the attribute. */
function fill(node, { style = {}, ...attributes }, children) {
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter(Boolean));
  return node;
}
const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const whole = new Intl.NumberFormat("en").format;
const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const two = (number) => String(number).padStart(2, "0");

function hours(value) {
  if (value && value < 0.01) return "<0.01";
  return value >= 100 || !value ? whole(Math.round(value)) : value.toFixed(value < 1 ? 2 : 1);
}

function duration(seconds) {
  const [m, h] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (h >= 48) return `${Math.floor(h / 24)}d ${h % 24}h`;
  return h ? `${h}h ${two(m % 60)}m` : m ? `${m}m ${two(seconds % 60)}s` : `${seconds}s`;
}

const clock = (options) => {
  const format = new Intl.DateTimeFormat("en-GB", options);
  return (time) => format.format(time * 1000);
};
const moment = clock({ dateStyle: "medium", timeStyle: "short" });

const TONES = {
  running: "active",
  succeeded: "good",
  ...Object.fromEntries(["preempted", "requeued", "retrying", "transient"].map((state) => [state, "warn"])),
  ...Object.fromEntries(
    ["failed", "timeout", "oom", "node_fail", "stalled", "bad_node", "rejected", "blocked"].map((state) => [state, "bad"]),
  ),
  ...Object.fromEntries(["new", "waiting", "queued"].map((state) => [state, "idle"])),
};
const WORDS = { timeout: "timed out", oom: "out of memory", node_fail: "node failed", bad_node: "bad node" };
const tone = (state) => TONES[state] ?? "gone";
const words = (state) => WORDS[state] ?? state;
const badge = (state) => el("span", { class: `badge ${tone(state)}` }, words(state));
const shortCommit = ({ commit, clean }) => (commit ? commit.slice(0, 8) + (clean ? "" : "-dirty") : "");

/** A bar of shares, from pairs of a tone and an amount. */
const meter = (parts) =>
  el(
    "div",
    { class: "meter" },
    parts.map(([kind, n]) => n > 0 && el("i", { class: kind, style: { flex: `${n * 1e6} 0 0` } })),
  );

/**
 * Makes `viewport` one tab stop, with a cursor that the keys move over boxes of which only those in sight exist.
 * `layout()` gives {count, width, height, box(i), inSight(left, top, right, bottom)}, and `draw(i)` gives a node.
 */
function windowed(viewport, { layout, draw, pick, backdrop = () => [] }) {
  const sheet = viewport.appendChild(el("div", { class: "sheet", role: "presentation" }));
  let shape;
  let cursor = 0;

  function paint() {
    const { scrollLeft: left, scrollTop: top, clientWidth, clientHeight } = viewport;
    const sight = [left - 100, top - 100, left + clientWidth + 100, top + clientHeight + 100];
    const seen = shape.inSight(...sight);
    const nodes = seen.map((i) => {
      const { x, y } = shape.box(i);
      const node = fill(draw(i), { id: `${viewport.id}-${i}`, style: { left: `${x}px`, top: `${y}px` } }, []);
      node.classList.toggle("cursor", i === cursor);
      node.addEventListener("click", () => pick((cursor = i)));
      return node;
    });
    const empty = shape.count ? [] : [el("p", { class: "empty quiet" }, "No jobs to show.")];
    sheet.replaceChildren(...backdrop(seen, sight), ...nodes, ...empty);
    viewport.setAttribute("aria-activedescendant", seen.includes(cursor) ? `${viewport.id}-${cursor}` : "");
  }

  viewport.addEventListener("scroll", paint);
  viewport.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity }[event.key];
    if (!shape.count || !(step || event.key === "Enter" || event.key === " ")) return;
    event.preventDefault();
    if (!step) return pick(cursor);
    cursor = clamp(cursor + step, 0, shape.count - 1);
    const { x, y, width, height } = shape.box(cursor);
    viewport.scrollTop = clamp(viewport.scrollTop, y + height - viewport.clientHeight, y);
    viewport.scrollLeft = clamp(viewport.scrollLeft, x + width - viewport.clientWidth, x);
    paint();
  });

  return function refresh(rewind = false) {
    shape = layout();
    if (rewind) cursor = viewport.scrollTop = 0;
    Object.assign(sheet.style, {
      width: shape.width ? `${shape.width}px` : "",
      height: `${Math.max(shape.height, 60)}px`,
    });
    paint();
  };
}

/** The layout of `count` rows of one height. */
const stack = (count, height) => ({
  count,
  height: count * height,
  box: (i) => ({ x: 0, y: i * height, width: 0, height }),
  inSight(left, top, right, bottom) {
    const first = Math.max(0, Math.floor(top / height));
    return Array.from({ length: Math.min(count, Math.ceil(bottom / height)) - first }, (_, n) => first + n);
  },
});
