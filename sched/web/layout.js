// Where things lie on the timeline's canvas, in CSS pixels. From the top: the ruler, blocks and
// loops, each engine's slots, the charts, and a map of the whole run.
import { clamp } from "./dom.js";

/** @typedef {import("./run.js").Run} Run */
/** @typedef {{top: number, height: number}} Band */

const GUTTER = 84;
const MARGIN = 62;
/** Below this width, the plot gets some of the gutter. */
const NARROW = 480;
const NARROW_GUTTER = 68;
const ROOM_FOR_SLOTS = 300;
const TALLEST_ROW = 30;
const SHORTEST_ROW = 7;
const TALLEST_ENGINE = 320;
const LOWEST_ENGINE = 16;
const MOST_HEIGHT = 3000;
const GAP = 6;

export class Layout {
  /** @param {Run} run @param {number} width */
  constructor(run, width) {
    this.width = width;
    this.narrow = width < NARROW;
    this.left = this.narrow ? NARROW_GUTTER : GUTTER;
    this.plotWidth = Math.max(1, width - this.left - MARGIN);
    this.right = this.left + this.plotWidth;
    this.height = 0;
    this.ruler = this.take(20, 0);
    this.parts = this.take(run.parts.length ? 18 : 0);

    const used = run.engines.filter((engine) => engine.busy.peak > 0);
    const rows = used.reduce((sum, engine) => sum + engine.tracks.length, 0);
    const rowHeight = clamp(Math.floor(ROOM_FOR_SLOTS / rows), SHORTEST_ROW, TALLEST_ROW);
    const tallest = Math.min(TALLEST_ENGINE, MOST_HEIGHT / used.length);
    this.engines = run.engines.map((engine) => {
      const wanted = engine.busy.peak ? Math.min(engine.tracks.length * rowHeight, tallest) : 0;
      const band = this.take(Math.max(wanted, LOWEST_ENGINE));
      return { ...band, rowHeight: band.height / Math.max(1, engine.tracks.length) };
    });
    this.slotsEnd = this.height - GAP;

    this.take(2);
    const charted = [
      ...used.map(({ name, slots, busy }) => ({ name, units: slots, noun: "slot", busy })),
      ...run.resources.filter(({ busy }) => busy.peak > 0).map((resource) => ({ ...resource, noun: "unit" })),
    ];
    this.charts = charted.map((resource) => ({ ...this.take(charted.length > 8 ? 12 : 20, 4), resource }));
    this.scratch = this.take(run.live.value.length ? 34 : 0, 4);
    this.take(2, 2);
    this.map = this.take(14, 1);
  }

  /** @param {number} height @returns {Band} */
  take(height, gap = GAP) {
    const top = this.height;
    this.height += height ? height + gap : 0;
    return { top, height };
  }

  /** @param {number} engine @param {number} seat @returns {Band} */
  row(engine, seat) {
    const { top, rowHeight } = this.engines[engine];
    return { top: top + seat * rowHeight, height: rowHeight };
  }

  /** @param {number} x */
  plots(x) {
    return x >= this.left && x < this.right;
  }

  /** @param {number} y */
  seatAt(y) {
    const engine = this.engines.findIndex((band) => within(band, y));
    if (engine < 0) return null;
    return { engine, seat: Math.floor((y - this.engines[engine].top) / this.engines[engine].rowHeight) };
  }
}

/** @param {Band} band @param {number} y */
export function within(band, y) {
  return y >= band.top && y < band.top + band.height;
}
