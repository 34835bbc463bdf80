// Turns a mouse, a trackpad and fingers into taps, pans and zooms. A plain turn of the wheel is left
// to the page, so that scrolling past a picture never zooms it.
import { clamp } from "./dom.js";

/** @typedef {{x: number, y: number}} Spot in pixels, from the element's top left corner */
/**
 * @typedef {object} GestureHandlers
 * @property {(at: Spot) => void} tap
 * @property {(by: Spot, to: Spot, start: Spot) => void} pan
 * @property {(factor: number, at: Spot) => void} zoom above 1 zooms in
 */

export const CLICK_SLOP = 4;
const TOUCH_SLOP = 10;
/** The pixels of wheel that double the size. A trackpad's pinch comes as small turns with Ctrl. */
const WHEEL_PER_DOUBLING = 100;

/** @param {HTMLElement} element @param {MouseEvent} event @returns {Spot} */
export function spotOf(element, event) {
  const { left, top } = element.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

/** @param {WheelEvent} event @returns {Spot} */
export function wheelPixels(event) {
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
  return { x: event.deltaX * unit, y: event.deltaY * unit };
}

/** @param {Spot} a @param {Spot} b */
function distance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

export class Gestures {
  /** @param {HTMLElement} element @param {GestureHandlers} handlers */
  constructor(element, handlers) {
    this.element = element;
    this.handlers = handlers;
    /** @type {Map<number, Spot>} the pointers that are down */
    this.down = new Map();
    this.start = { x: 0, y: 0 };
    this.moved = false;
    element.addEventListener("pointerdown", (event) => this.onPress(event));
    element.addEventListener("pointermove", (event) => this.onMove(event));
    element.addEventListener("pointerup", (event) => this.onRelease(event));
    element.addEventListener("pointercancel", (event) => this.down.delete(event.pointerId));
    element.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
  }

  /** @param {PointerEvent} event */
  onPress(event) {
    const at = spotOf(this.element, event);
    const onScrollbar = at.x >= this.element.clientWidth || at.y >= this.element.clientHeight;
    if (event.button !== 0 || onScrollbar) return;
    this.moved = this.down.size > 0;
    if (!this.moved) this.start = at;
    this.down.set(event.pointerId, at);
    this.element.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  onMove(event) {
    const [from, to] = [this.down.get(event.pointerId), spotOf(this.element, event)];
    if (!from) return;
    this.moved = this.moved || distance(this.start, to) > (event.pointerType === "touch" ? TOUCH_SLOP : CLICK_SLOP);
    if (!this.moved) return;
    this.down.set(event.pointerId, to);
    const other = [...this.down.values()].find((spot) => spot !== to);
    if (other) this.pinch(other, from, to);
    else this.handlers.pan({ x: to.x - from.x, y: to.y - from.y }, to, this.start);
  }

  /**
   * What is under each of two fingers stays under it.
   * @param {Spot} still @param {Spot} from @param {Spot} to
   */
  pinch(still, from, to) {
    this.handlers.zoom(Math.max(1, distance(still, to)) / Math.max(1, distance(still, from)), still);
  }

  /** @param {PointerEvent} event */
  onRelease(event) {
    if (this.down.delete(event.pointerId) && !this.moved) this.handlers.tap(this.start);
  }

  /** @param {WheelEvent} event */
  onWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.handlers.zoom(2 ** clamp(-wheelPixels(event).y / WHEEL_PER_DOUBLING, -1, 1), spotOf(this.element, event));
  }
}
