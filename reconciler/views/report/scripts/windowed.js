// A list of any length, of which only the part in sight is drawn. On paper, all of it is in sight.

const STEPS_BY_KEY = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };
const EVERYWHERE = [0, 0, Infinity, Infinity];

/**
 * Makes `viewport` one tab stop, with a cursor that the keys move, and gives the function that redraws it.
 * `layout()` gives {count, width, height, box(i), inSight(left, top, right, bottom)}, and `draw(i)` gives a node.
 */
function windowed(viewport, { layout, draw, pick, backdrop = () => [] }) {
  const sheet = viewport.appendChild(el("div", { class: "sheet", role: "presentation" }));
  let shape;
  let cursor = 0;

  function placed(i) {
    const { x, y, height } = shape.box(i);
    const style = { left: `${x}px`, top: `${y}px`, "--box": `${height}px` };
    const node = fill(draw(i), { id: `${viewport.id}-${i}`, style, onclick: () => pick((cursor = i)) }, []);
    node.classList.toggle("cursor", i === cursor);
    return node;
  }

  function paint() {
    const { scrollLeft: left, scrollTop: top, clientWidth, clientHeight } = viewport;
    const sight = [left - 100, top - 100, left + clientWidth + 100, top + clientHeight + 100];
    const seen = shape.inSight(...(isPrinting() ? EVERYWHERE : sight));
    sheet.replaceChildren();
    fill(sheet, {}, [backdrop(seen), seen.map(placed)]);
    viewport.setAttribute("aria-activedescendant", seen.includes(cursor) ? `${viewport.id}-${cursor}` : "");
  }

  function moveTo(i) {
    cursor = clamp(i, 0, shape.count - 1);
    const { x, y, width, height } = shape.box(cursor);
    viewport.scrollTop = clamp(viewport.scrollTop, sheet.offsetTop + y + height - viewport.clientHeight, y);
    if (width) viewport.scrollLeft = clamp(viewport.scrollLeft, x + width - viewport.clientWidth, x);
    paint();
  }

  viewport.addEventListener("scroll", paint);
  viewport.addEventListener("keydown", (event) => {
    const step = STEPS_BY_KEY[event.key];
    if (event.target !== viewport || !shape.count || !(step || event.key === "Enter" || event.key === " ")) return;
    event.preventDefault();
    if (step) moveTo(cursor + step);
    else pick(cursor);
  });

  return function redraw(rewind = false) {
    shape = layout();
    if (rewind) cursor = viewport.scrollTop = 0;
    cursor = clamp(cursor, 0, shape.count - 1);
    sheet.style.setProperty("--width", `${shape.width ?? 0}px`);
    sheet.style.setProperty("--height", `${shape.height}px`);
    paint();
  };
}

/** The layout of rows of these heights. */
function stack(heights) {
  const tops = [0];
  for (const height of heights) tops.push(tops.at(-1) + height);
  return {
    count: heights.length,
    height: tops.at(-1),
    box: (i) => ({ x: 0, y: tops[i], width: 0, height: heights[i] }),
    inSight: (left, top, right, bottom) => [...heights.keys()].filter((i) => tops[i + 1] > top && tops[i] < bottom),
  };
}
