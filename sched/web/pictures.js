// SVG pictures whose text stays legible: the roofline at the width that fits, and the graph in a
// window that zooms and pans.
import { button, clamp, make } from "./dom.js";
import { Gestures } from "./gestures.js";

/** @typedef {import("./gestures.js").Spot} Spot */

/** Of Graphviz's own size. Below this, its smallest labels are under 10 pixels. */
const LEGIBLE_SCALE = 0.85;
const LARGEST_SCALE = 4;
const SCALE_STEP = 1.5;
/** Of the window's height. */
const TALLEST_VIEW = 0.75;

/** @param {string} text from vliw or Graphviz, which both escape users' text */
function parseSvg(text) {
  const parsed = new DOMParser().parseFromString(text.slice(text.indexOf("<svg")), "image/svg+xml");
  return /** @type {SVGSVGElement} */ (parsed.querySelector("svg"));
}

/** @param {HTMLElement} parent @param {string[]} versions of one picture, the widest first */
export function showWidestThatFits(parent, versions) {
  const pictures = versions.map(parseSvg);
  const holder = parent.appendChild(make("div.picture"));
  const choose = () => holder.replaceChildren(
    pictures.find((svg) => svg.width.baseVal.value <= holder.clientWidth) || pictures[pictures.length - 1]);
  window.addEventListener("resize", choose);
  choose();
}

export class GraphView {
  /** @param {string} text of the SVG @param {(node: number) => void} onNode */
  constructor(text, onNode) {
    this.svg = parseSvg(text);
    this.onNode = onNode;
    this.size = { x: this.svg.width.baseVal.value, y: this.svg.height.baseVal.value };
    this.scale = 1;
    this.pane = make("div.picture.pans", this.svg);
  }

  /** @param {HTMLElement} card with a heading */
  start(card) {
    const { pane } = this;
    const actions = { "-": () => this.zoom(1 / SCALE_STEP), "+": () => this.zoom(SCALE_STEP), "0": () => this.fit() };
    const buttons = [button(actions["-"], "−"), button(actions["+"], "+"), button(actions["0"], "Fit")];
    ["Zoom the graph out", "Zoom the graph in", "Fit the graph"].forEach((name, i) =>
      buttons[i].setAttribute("aria-label", name));
    const hint = make("span.note.grows", "Drag to pan. Pinch, or scroll with Ctrl, to zoom. Click a node to find it.");
    card.append(make("div.toolbar", ...card.children, hint, make("span.joined", ...buttons)), pane);
    pane.tabIndex = 0;
    pane.setAttribute("role", "group");
    pane.setAttribute("aria-label", "Picture of the graph");
    pane.addEventListener("keydown", (event) => {
      const action = Object.entries(actions).find(([key]) => key === event.key.replace("=", "+"));
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.stopPropagation(); // elsewhere, these keys zoom the timeline
      action[1]();
    });
    new Gestures(pane, {
      tap: (at) => this.tap(at),
      pan: (by) => pane.scrollBy(-by.x, -by.y),
      zoom: (factor, at) => this.zoom(factor, at),
    });
    this.resize(clamp(pane.clientWidth / this.size.x, LEGIBLE_SCALE, 1));
    pane.style.height = `min(${Math.ceil(this.size.y * this.scale) + 20}px, ${100 * TALLEST_VIEW}vh)`;
    pane.scrollLeft = (pane.scrollWidth - pane.clientWidth) / 2;
  }

  /** @param {number} scale */
  resize(scale) {
    this.scale = scale;
    this.svg.style.width = `${Math.floor(this.size.x * scale)}px`;
  }

  get wholeScale() {
    return Math.min(1, this.pane.offsetWidth / this.size.x, this.pane.offsetHeight / this.size.y);
  }

  fit() {
    this.resize(this.wholeScale);
  }

  /** @param {number} factor @param {Spot} at what stays put */
  zoom(factor, at = { x: this.pane.clientWidth / 2, y: this.pane.clientHeight / 2 }) {
    const { pane, svg } = this;
    const [frame, before] = [pane.getBoundingClientRect(), svg.getBoundingClientRect()];
    const [x, y] = [frame.left + at.x, frame.top + at.y];
    this.resize(clamp(this.scale * factor, Math.min(this.scale, this.wholeScale), LARGEST_SCALE));
    const after = svg.getBoundingClientRect();
    const growth = after.width / before.width;
    pane.scrollBy(after.left + (x - before.left) * growth - x, after.top + (y - before.top) * growth - y);
  }

  /** @param {Spot} at */
  tap(at) {
    const frame = this.pane.getBoundingClientRect();
    const node = document.elementFromPoint(frame.left + at.x, frame.top + at.y)?.closest(".node");
    if (node) this.onNode(Number(node.id.replace("node", "")) - 1); // Graphviz numbers them in order
  }
}
