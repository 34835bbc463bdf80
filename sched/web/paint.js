// Draws one frame of the timeline. Close up, each issue is a box. From afar, each slot is a row of
// pixels that are as strong as the slot is busy, so a frame costs one pass over the issues in view.
import { clamp, commas, firstPassing, percent } from "./dom.js";

/** @typedef {import("./layout.js").Band} Band */
/** @typedef {import("./run.js").Stretch} Stretch */

const NARROWEST_BOX = 4;
const MOST_BOXES = 6000;
const MOST_PIXEL_ROWS = 64;
const MOST_ARROWS = 200;
const DIMMED = 0.16;
const UNRELATED = 0.4;

const pixelCanvas = document.createElement("canvas");

/** @param {HTMLCanvasElement} canvas */
export function penOf(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/**
 * 1, 2 or 5 times a power of ten, and no less than `least`.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
}

export class Frame {
  /**
   * @param {CanvasRenderingContext2D} pen @param {import("./layout.js").Layout} layout
   * @param {import("./state.js").State} state @param {import("./colors.js").Coloring} coloring
   * @param {import("./labels.js").Labels} labels
   */
  constructor(pen, layout, state, coloring, labels) {
    this.labels = labels;
    this.pen = pen;
    this.layout = layout;
    this.state = state;
    this.run = state.run;
    this.series = coloring.series;
    this.theme = coloring.theme;
    this.related = new Set([state.selected, ...state.inputs, ...state.users]);
    /** Pixels for each cycle. */
    this.scale = layout.plotWidth / state.span;
    const issuesBefore = (/** @type {number} */ time) =>
      firstPassing(this.run.count, (issue) => this.run.cycle[issue] >= time);
    this.boxed = this.scale >= NARROWEST_BOX && issuesBefore(state.to) - issuesBefore(state.from) <= MOST_BOXES;
  }

  paint() {
    const { pen, layout } = this;
    pen.textBaseline = "middle";
    this.fill(this.theme.card, 0, { top: 0, height: layout.height }, layout.width);
    this.paintGutter();
    this.paintMargin();
    pen.save();
    pen.beginPath();
    pen.rect(layout.left, 0, layout.plotWidth, layout.height);
    pen.clip();
    this.paintRuler();
    this.paintParts();
    this.run.engines.forEach((_, engine) => this.paintEngine(engine));
    this.paintStalls();
    this.paintCharts();
    this.paintMap();
    this.paintCriticalPath();
    this.paintSelection();
    pen.restore();
  }

  /** @param {number} time */
  x(time) {
    return this.layout.left + (time - this.state.from) * this.scale;
  }

  /**
   * The part of some cycles that is in view, or nearly.
   * @param {number} start @param {number} end
   */
  extent(start, end) {
    const left = Math.max(Math.round(this.x(start)), this.layout.left - 4);
    return { left, width: Math.max(1, Math.min(Math.round(this.x(end)), this.layout.right + 4) - left) };
  }

  /** @param {string} color @param {number} left @param {Band} band @param {number} width */
  fill(color, left, band, width) {
    this.pen.fillStyle = color;
    this.pen.fillRect(left, band.top, width, band.height);
  }

  /** @param {string} color @param {string} style such as "600 12px" @param {CanvasTextAlign} align */
  useText(color, style, align = "left") {
    this.pen.fillStyle = color;
    this.pen.font = `${style} ${this.theme.font}`;
    this.pen.textAlign = align;
  }

  /**
   * Writes as much as fits.
   * @param {string} text @param {number} x @param {number} y @param {number} room
   */
  write(text, x, y, room) {
    this.pen.fillText(this.labels.cut(text, (part) => this.pen.measureText(part).width <= room), x, y);
  }

  paintGutter() {
    const { layout, theme } = this;
    const room = layout.left - 8;
    /** @param {string} text @param {Band} band */
    const label = (text, band) => band.height && this.write(text, room, band.top + band.height / 2, room);
    this.useText(theme.ink, "600 12px", "right");
    this.run.engines.forEach(({ name, slots }, e) => {
      const full = `${name} × ${slots}`;
      label(this.pen.measureText(full).width <= room ? full : name, layout.engines[e]);
    });
    this.useText(theme.faint, "11px", "right");
    label("cycle", layout.ruler);
    for (const chart of layout.charts) label(`${chart.resource.name} busy`, chart);
    label(layout.narrow ? "scratch" : "live scratch", layout.scratch);
    label("whole run", layout.map);
  }

  /** The charts' figures for the cycles in view. For the whole run, they are the summary's. */
  paintMargin() {
    const { layout, state, run } = this;
    const [x, room] = [layout.right + 8, layout.width - layout.right - 8];
    const whole = run.whole && state.span >= run.cycles;
    this.useText(this.theme.ink, "11px");
    for (const { top, height, resource } of layout.charts) {
      const busy = resource.busy.mean(state.from, state.to) / resource.units;
      this.write(whole ? run.busyText(resource.name) : percent(Number(busy.toFixed(6))), x, top + height / 2, room);
    }
    const { top, height } = layout.scratch;
    if (height) this.write(`≤ ${commas(run.live.most(state.from, state.to))}`, x, top + 10, room);
    this.useText(this.theme.faint, "11px");
    if (height) this.write("live", x, top + 24, room);
    if (!whole && layout.charts.length) this.write("in view", x, layout.charts[0].top - 9, room);
  }

  paintRuler() {
    const { state, layout, run } = this;
    const step = roundStep((30 + 8 * commas(run.origin + Math.ceil(state.to)).length) / this.scale);
    const first = Math.floor((run.origin + state.from) / step) * step;
    for (let cycle = first; cycle < run.origin + state.to; cycle += step) {
      const x = Math.round(this.x(cycle - run.origin));
      this.fill(this.theme.rule, x, { top: 3, height: layout.ruler.height - 3 }, 1);
      this.useText(this.theme.faint, "11px");
      const fits = x >= layout.left && x + 4 + this.pen.measureText(commas(cycle)).width <= layout.right;
      if (fits) this.pen.fillText(commas(cycle), x + 4, 10);
    }
  }

  /**
   * Those in view, and of those within one pixel only the first.
   * @param {Stretch[]} stretches
   */
  visible(stretches) {
    const shown = [];
    for (let time = this.state.from; ;) {
      const stretch = stretches[firstPassing(stretches.length, (i) => stretches[i].end > time)];
      if (!stretch || stretch.start >= this.state.to) return shown;
      shown.push(stretch);
      time = Math.max(stretch.end, stretch.start + 1 / this.scale);
    }
  }

  paintParts() {
    const { theme, layout } = this;
    const { part_titles: titles, part_ii: intervals } = this.run.data;
    for (const { start, end, part } of this.visible(this.run.parts)) {
      const { left, width } = this.extent(start, end);
      this.fill(intervals[part] ? theme.chosen : theme.well, left, layout.parts, Math.max(1, width - 1));
      if (width < 40) continue;
      const title = titles[part].replace(/ \(part \d+\)$/, "");
      this.useText(intervals[part] ? theme.ink : theme.faint, "11px");
      this.write(intervals[part] ? `${title}, II ${intervals[part]}` : title,
        Math.max(left, layout.left) + 5, layout.parts.top + 9.5, width - 12);
    }
  }

  paintStalls() {
    const top = this.layout.engines.length ? this.layout.engines[0].top : 0;
    for (const { start, end } of this.visible(this.run.stalls)) {
      const { left, width } = this.extent(start, end);
      this.fill(this.theme.warn, left, { top: top - 4, height: 3 }, width);
      if (!this.boxed) continue;
      this.pen.globalAlpha = 0.12;
      this.fill(this.theme.warn, left, { top, height: this.layout.slotsEnd - top }, width);
      this.pen.globalAlpha = 1;
    }
  }

  /** @param {number} engine */
  paintEngine(engine) {
    const { layout, theme } = this;
    const band = layout.engines[engine];
    const { tracks, busy } = this.run.engines[engine];
    this.fill(theme.well, layout.left, band, layout.plotWidth);
    if (busy.peak === 0) {
      this.useText(theme.faint, "11px");
      this.pen.fillText("idle", layout.left + 6, band.top + band.height / 2);
      return;
    }
    if (this.boxed) tracks.forEach((track) => this.paintBoxes(track));
    else this.paintPixels(tracks, band);
    for (let seat = 1; seat < tracks.length && band.rowHeight >= 4; seat++) {
      const top = Math.round(layout.row(engine, seat).top) - 1;
      this.fill(theme.card, layout.left, { top, height: 1 }, layout.plotWidth);
    }
  }

  /** @param {number} issue */
  box(issue) {
    const { run } = this;
    return {
      ...this.layout.row(run.engineOf(issue), run.seat[issue]),
      ...this.extent(run.cycle[issue], run.endOf(issue)),
    };
  }

  /** @param {number} issue */
  strengthOf(issue) {
    const { highlight, marked, selected } = this.state;
    if (marked[issue] || this.related.has(issue)) return 1;
    return highlight ? DIMMED : selected >= 0 ? UNRELATED : 1;
  }

  /** @param {number[]} track */
  paintBoxes(track) {
    const { run, state, pen } = this;
    for (let i = run.placeIn(track, state.from); run.cycle[track[i]] < state.to; i++) {
      const issue = track[i];
      const box = this.box(issue);
      const color = this.theme.series[this.series[issue]];
      const strength = this.strengthOf(issue);
      pen.globalAlpha = strength;
      this.fill(color.css, box.left, box, box.width - 1);
      pen.globalAlpha = 1;
      if (run.operations.overhead[run.operation[issue]]) {
        this.fill(this.theme.ink, box.left, { top: box.top + box.height - 4, height: 3 }, box.width - 1);
      }
      const ink = strength === 1 ? color.text : strength === DIMMED ? this.theme.faint : this.theme.ink;
      if (box.width >= 26 && box.height >= 11) this.paintName(issue, box, ink);
    }
  }

  /** @param {number} issue @param {Band & {left: number, width: number}} box @param {string} color */
  paintName(issue, box, color) {
    const op = this.run.operations.op[this.run.operation[issue]];
    const name = this.run.nameOf(this.run.idOf(issue));
    const twoLines = op && op !== name && box.height >= 26;
    const middle = box.top + box.height / 2;
    this.useText(color, box.height < 14 ? "500 10px" : "500 11px");
    this.write(name, box.left + 4, twoLines ? middle - 6 : middle, box.width - 6);
    if (!twoLines) return;
    this.useText(color, "10px");
    this.write(op, box.left + 4, middle + 6, box.width - 6);
  }

  /** @param {number[][]} tracks @param {Band} band */
  paintPixels(tracks, band) {
    const width = Math.ceil(this.layout.plotWidth * devicePixelRatio);
    const rows = Math.min(tracks.length, MOST_PIXEL_ROWS);
    const image = new ImageData(width, rows);
    const busy = new Float32Array(width * rows);
    tracks.forEach((track, seat) => {
      const offset = Math.floor((seat * rows) / tracks.length) * width;
      this.coverPixels(track, image.data.subarray(4 * offset), busy.subarray(offset, offset + width));
    });
    const strength = (this.state.highlight ? DIMMED : 1) * 255;
    for (let pixel = 0; pixel < busy.length; pixel++) {
      if (image.data[4 * pixel + 3] || !busy[pixel]) continue;
      image.data[4 * pixel + 3] = strength * Math.min(1, 0.15 + (busy[pixel] * rows) / tracks.length);
    }
    if (pixelCanvas.width !== width || pixelCanvas.height !== MOST_PIXEL_ROWS) {
      Object.assign(pixelCanvas, { width, height: MOST_PIXEL_ROWS });
    }
    penOf(pixelCanvas).putImageData(image, 0, 0);
    this.pen.imageSmoothingEnabled = false;
    this.pen.drawImage(pixelCanvas, 0, 0, width, rows, this.layout.left, band.top, this.layout.plotWidth, band.height);
  }

  /**
   * Colours a row of pixels, and adds up how much of each is covered.
   * A highlighted issue makes its pixels opaque, so it shows however narrow it is.
   * @param {number[]} track @param {Uint8ClampedArray} bytes @param {Float32Array} busy
   */
  coverPixels(track, bytes, busy) {
    const { run, series } = this;
    const { from, to, marked } = this.state;
    const scale = busy.length / (to - from);
    for (let i = run.placeIn(track, from); i < track.length && run.cycle[track[i]] < to; i++) {
      const issue = track[i];
      const left = Math.max(0, (run.cycle[issue] - from) * scale);
      const right = Math.min(busy.length, (run.endOf(issue) - from) * scale);
      const { rgb } = this.theme.series[series[issue]];
      for (let pixel = Math.floor(left); pixel < right; pixel++) {
        const covered = Math.min(right, pixel + 1) - Math.max(left, pixel);
        const wins = marked[issue] || (!bytes[4 * pixel + 3] && covered >= Math.min(busy[pixel], 0.5));
        busy[pixel] += covered;
        if (!wins) continue;
        for (let channel = 0; channel < 3; channel++) bytes[4 * pixel + channel] = rgb[channel];
        bytes[4 * pixel + 3] = 255 * marked[issue];
      }
    }
  }

  /**
   * Bars of whole cycles, a few pixels wide at least, so that they hold still while panning.
   * @param {Band} band @param {string} color @param {(from: number, to: number) => number} height from 0 to 1
   */
  paintChart(band, color, height, from = this.state.from, to = this.state.to) {
    const { pen, layout } = this;
    const scale = layout.plotWidth / (to - from);
    const step = Math.ceil(3 / scale);
    this.fill(this.theme.well, layout.left, band, layout.plotWidth);
    pen.fillStyle = color;
    for (let time = Math.floor(from / step) * step; time < to; time += step) {
      const end = Math.min(time + step, this.run.cycles);
      const tall = band.height * clamp(height(time, end), 0, 1);
      const left = Math.round((time - from) * scale);
      const width = Math.round((end - from) * scale) - left;
      if (tall > 0) pen.fillRect(layout.left + left, band.top + band.height - tall, width, tall);
    }
  }

  paintCharts() {
    const { layout, theme, run } = this;
    const { bottleneck, pools } = run.data.result;
    const union = Object.entries(pools || {}).find(([name]) => name === bottleneck);
    const limiting = union ? union[1].engines : [bottleneck];
    for (const chart of layout.charts) {
      const { busy, units, name } = chart.resource;
      const color = limiting.includes(name) ? theme.accent : theme.other;
      this.paintChart(chart, color, (from, to) => busy.mean(from, to) / units);
    }
    if (layout.scratch.height) {
      this.paintChart(layout.scratch, theme.other, (from, to) => run.live.most(from, to) / run.live.peak);
    }
  }

  paintMap() {
    const { layout, run, state, pen } = this;
    const resources = layout.charts.map((chart) => chart.resource);
    this.paintChart(layout.map, this.theme.rule,
      (from, to) => Math.max(0, ...resources.map(({ busy, units }) => busy.mean(from, to) / units)), 0, run.cycles);
    const scale = layout.plotWidth / run.cycles;
    const width = Math.max(4, state.span * scale);
    const left = Math.min(layout.left + state.from * scale, layout.right - width);
    pen.strokeStyle = this.theme.accent;
    pen.lineWidth = 1.5;
    pen.strokeRect(left + 0.75, layout.map.top + 0.75, width - 1.5, layout.map.height - 1.5);
  }

  /**
   * Strokes the current path with a rim, so that it shows among the pixels of a distant view.
   * @param {number} width
   */
  strokeWithRim(width) {
    Object.assign(this.pen, { strokeStyle: this.theme.card, lineWidth: width + (this.boxed ? 0 : 2) }).stroke();
    Object.assign(this.pen, { strokeStyle: this.theme.ink, lineWidth: width }).stroke();
  }

  /**
   * It runs along the edges of boxes, where it hides no names.
   * @param {number} from @param {number} to issues
   */
  paintArrow(from, to) {
    const { pen, run, layout } = this;
    const [source, target] = [this.box(from), this.box(to)];
    const inward = source.top > target.top ? -1 : 1;
    const edge = (inward > 0 ? target.top : target.top + target.height) - 0.5;
    const tail = Math.round(Math.max(this.x(run.endOf(from)), 0)) - 0.5;
    const head = Math.min(this.x(run.cycle[to] + 1) - Math.min(7, this.scale / 2), layout.width);
    const middle = source.top + source.height / 2;
    const size = this.boxed ? Math.min(4, this.scale / 3) : 0;
    pen.beginPath();
    pen.moveTo(tail, middle);
    pen.lineTo(tail, edge);
    pen.lineTo(head, edge);
    pen.lineTo(head, size ? edge : target.top + target.height / 2);
    this.strokeWithRim(1.5);
    pen.beginPath();
    pen.arc(tail, middle, 0.7 * size, 0, 2 * Math.PI);
    pen.moveTo(head - size, edge);
    pen.lineTo(head + size, edge);
    pen.lineTo(head, edge + 2 * size * inward);
    pen.fillStyle = this.theme.ink;
    pen.fill();
  }

  paintCriticalPath() {
    const { run, state } = this;
    if (!state.highlight || state.highlight.kind !== "critical") return;
    const links = [];
    for (let link = 0; link < run.linkTo.length; link++) {
      const [from, to] = [run.linkFrom[link], run.linkTo[link]];
      const inView = run.cycle[to] >= state.from && run.cycle[from] < state.to;
      if (inView && state.marked[from] && state.marked[to] && links.push([from, to]) > MOST_ARROWS) return;
    }
    for (const [from, to] of links) this.paintArrow(from, to);
  }

  /** @param {number} issue @param {number} weight */
  paintOutline(issue, weight) {
    const box = this.box(issue);
    this.pen.beginPath();
    this.pen.rect(box.left, box.top, Math.max(2, box.width - 1), box.height - 1);
    this.strokeWithRim(weight);
  }

  paintSelection() {
    const { selected } = this.state;
    if (selected < 0) return;
    const inputs = this.state.inputs.slice(0, MOST_ARROWS);
    const users = this.state.users.slice(0, MOST_ARROWS);
    for (const issue of this.boxed ? [] : [...inputs, ...users]) this.paintOutline(issue, 1);
    this.paintOutline(selected, 2);
    for (const input of inputs) this.paintArrow(input, selected);
    for (const user of users) this.paintArrow(selected, user);
  }
}
