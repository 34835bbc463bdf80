// The timeline's canvas: when it is drawn, and what the pointer and the keys do to it.
import { byId, clamp, commas, counted } from "./dom.js";
import { CLICK_SLOP, Gestures, spotOf, wheelPixels } from "./gestures.js";
import { Labels } from "./labels.js";
import { Layout, within } from "./layout.js";
import { Frame, penOf } from "./paint.js";

/** @typedef {import("./gestures.js").Spot} Spot */

export const ZOOM_STEP = 2;
/** The pixels for each cycle at which names can be read. */
const READABLE_SCALE = 50;

export class Timeline {
  /** @param {import("./state.js").State} state @param {import("./colors.js").Coloring} coloring */
  constructor(state, coloring) {
    this.state = state;
    this.run = state.run;
    this.coloring = coloring;
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
    this.layout = new Layout(this.run, this.canvas.clientWidth);
    this.framePending = false;
    this.labels = new Labels(this.run.operations.id.map((id) => this.run.nameOf(id)));
  }

  start() {
    const { canvas, state } = this;
    canvas.style.height = `${this.layout.height}px`;
    state.watch(["view", "focus", "colors"], () => this.requestFrame());
    new ResizeObserver(() => this.requestFrame()).observe(canvas);
    new Gestures(canvas, {
      tap: (at) => (within(this.layout.map, at.y) ? this.centreOnMap(at) : state.select(this.issueAt(at))),
      pan: (by, to, start) => (within(this.layout.map, start.y) ? this.centreOnMap(to) : this.pan(-by.x)),
      zoom: (factor, at) => state.zoom(factor, this.timeAt(at)),
    });
    canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    canvas.addEventListener("pointermove", (event) => event.buttons || this.onHover(spotOf(canvas, event)));
    canvas.addEventListener("pointerleave", () => (byId("tip").hidden = true));
    canvas.addEventListener("dblclick", (event) => state.zoom(2 * ZOOM_STEP, this.timeAt(spotOf(canvas, event))));
    canvas.addEventListener("keydown", (event) => this.onKey(event));
  }

  requestFrame() {
    byId("tip").hidden = true;
    if (!this.framePending) requestAnimationFrame(() => this.paint());
    this.framePending = true;
  }

  paint() {
    const { canvas } = this;
    this.framePending = false;
    this.layout = new Layout(this.run, canvas.clientWidth);
    this.state.readableSpan = Math.round(this.layout.plotWidth / READABLE_SCALE);
    const [width, height] = [this.layout.width, this.layout.height].map((n) => Math.round(n * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = penOf(canvas);
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    new Frame(pen, this.layout, this.state, this.coloring, this.labels).paint();
  }

  /**
   * How far along the plot the pointer is, from 0 to 1.
   * @param {Spot} at
   */
  fractionAt(at) {
    return clamp((at.x - this.layout.left) / this.layout.plotWidth, 0, 1);
  }

  /** @param {Spot} at */
  timeAt(at) {
    return this.state.from + this.fractionAt(at) * this.state.span;
  }

  /**
   * The issue under the pointer or very near it, or -1.
   * @param {Spot} at
   */
  issueAt(at) {
    const { run, layout } = this;
    const row = layout.seatAt(at.y);
    if (!row || !layout.plots(at.x)) return -1;
    const time = this.timeAt(at);
    const issue = run.nearest(run.engines[row.engine].tracks[row.seat] || [], time);
    const reach = (CLICK_SLOP * this.state.span) / layout.plotWidth;
    return issue >= 0 && time > run.cycle[issue] - reach && time < run.endOf(issue) + reach ? issue : -1;
  }

  /** @param {number} pixels */
  pan(pixels) {
    const { state } = this;
    state.show(state.from + (pixels * state.span) / this.layout.plotWidth, state.span);
  }

  /** @param {Spot} at */
  centreOnMap(at) {
    const { state } = this;
    state.show(this.fractionAt(at) * this.run.cycles - state.span / 2, state.span);
  }

  /**
   * A sideways turn pans.
   * @param {WheelEvent} event
   */
  onWheel(event) {
    const { x, y } = wheelPixels(event);
    if (event.ctrlKey || event.metaKey || (!event.shiftKey && Math.abs(x) <= Math.abs(y))) return;
    event.preventDefault();
    this.pan(x || y);
  }

  /** @param {number} cycle */
  describeCycle(cycle) {
    const { run } = this;
    const stretchAt = (/** @type {import("./run.js").Stretch} */ s) => s.start <= cycle && cycle < s.end;
    const part = run.parts.find(stretchAt);
    const lines = [`cycle ${commas(run.origin + cycle)}${run.stalls.some(stretchAt) ? ", stalled on memory" : ""}`];
    if (part) lines.push(run.data.part_titles[part.part]);
    for (const { resource } of this.layout.charts.slice(0, 12)) {
      lines.push(`${resource.name}: ${resource.busy.at(cycle)} of ${counted(resource.units, resource.noun)}`);
    }
    if (run.live.value.length) lines.push(counted(run.live.at(cycle), "live word"));
    return lines.join("\n");
  }

  /** @param {number} issue */
  describeIssue(issue) {
    const { run } = this;
    const { op, line } = run.operations;
    const operation = run.operation[issue];
    const details = [op[operation], `cycle ${commas(run.origin + run.cycle[issue])}`,
      line[operation] && run.lineName(line[operation])];
    return `${run.idOf(issue)}\n${details.filter(Boolean).join(" · ")}`;
  }

  /** @param {Spot} at */
  onHover(at) {
    const tip = byId("tip");
    const issue = this.issueAt(at);
    this.canvas.style.cursor = issue < 0 ? "grab" : "pointer";
    tip.hidden = !this.layout.plots(at.x) || at.y >= this.layout.map.top;
    tip.textContent = issue < 0 ? this.describeCycle(Math.floor(this.timeAt(at))) : this.describeIssue(issue);
    const flipped = at.x > this.layout.width / 2;
    tip.style.left = flipped ? "" : `${at.x + 14}px`;
    tip.style.right = flipped ? `${this.layout.width - at.x + 14}px` : "";
    tip.style.top = `${at.y + 14}px`;
  }

  /**
   * Selects a neighbour of the selected issue.
   * @param {number} along its slot @param {number} across slots
   */
  move(along, across) {
    const { run, state } = this;
    const tracks = run.engines.flatMap((engine) => engine.tracks).filter((track) => track.length);
    if (tracks.length === 0) return;
    if (state.selected < 0) {
      const inView = run.cycle.findIndex((cycle) => cycle >= state.from);
      state.reveal(inView < 0 ? run.count - 1 : inView);
      return;
    }
    const track = tracks[clamp(tracks.indexOf(run.trackOf(state.selected)) + across, 0, tracks.length - 1)];
    const place = track.indexOf(run.nearest(track, run.cycle[state.selected] + 0.5));
    state.reveal(track[clamp(place + along, 0, track.length - 1)]);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { state } = this;
    const sideways = (/** @type {number} */ direction) =>
      (event.shiftKey ? state.show(state.from + (direction * state.span) / 4, state.span) : this.move(direction, 0));
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => sideways(-1),
      ArrowRight: () => sideways(1),
      ArrowUp: () => this.move(0, -1),
      ArrowDown: () => this.move(0, 1),
      Home: () => state.show(0, state.span),
      End: () => state.show(this.run.cycles, state.span),
      Enter: () => state.selected >= 0 && state.goTo(state.selected),
    };
    if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  }
}
