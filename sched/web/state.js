// What the reader is looking at. Every panel changes it through these methods, and listens to it.
import { clamp, firstPassing } from "./dom.js";

/** @typedef {import("./run.js").Run} Run */
/** @typedef {"view" | "focus" | "colors"} Change */
/**
 * @typedef {object} Highlight
 * @property {"line" | "search" | "critical"} kind
 * @property {string} title
 * @property {number[]} issues
 * @property {number} [line]
 */

const FEWEST_CYCLES = 4;

export class State {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    /** The cycles in view. */
    this.from = 0;
    this.to = run.cycles;
    /** As many as leave room for names. The timeline keeps it up to date. */
    this.readableSpan = FEWEST_CYCLES;
    /** An issue, or -1. */
    this.selected = -1;
    /** The issue that was selected last. A new highlight leaves it, to step on from there. */
    this.place = -1;
    /** @type {number[]} */
    this.inputs = [];
    /** @type {number[]} */
    this.users = [];
    /** @type {Highlight | null} */
    this.highlight = null;
    /** For each issue, whether it is highlighted. */
    this.marked = new Uint8Array(run.count);
    /** @type {Record<Change, (() => void)[]>} */
    this.listeners = { view: [], focus: [], colors: [] };
  }

  /**
   * Calls `listener` now, and after each change.
   * @param {Change[]} changes @param {() => void} listener
   */
  watch(changes, listener) {
    for (const change of changes) this.listeners[change].push(listener);
    listener();
  }

  /** @param {Change} change */
  announce(change) {
    for (const listener of this.listeners[change]) listener();
  }

  get span() {
    return this.to - this.from;
  }

  /** @param {number} span */
  possibleSpan(span) {
    return clamp(span, Math.min(FEWEST_CYCLES, this.run.cycles), this.run.cycles);
  }

  /** @param {number} from @param {number} span */
  show(from, span) {
    const width = this.possibleSpan(span);
    this.from = clamp(from, 0, this.run.cycles - width);
    this.to = this.from + width;
    this.announce("view");
  }

  /** @param {number} factor above 1 zooms in @param {number} [pivot] the time that stays put */
  zoom(factor, pivot) {
    const chosen = this.run.cycle[this.selected] + 0.5;
    const middle = chosen > this.from && chosen < this.to ? chosen : this.from + this.span / 2;
    const fixed = pivot === undefined ? middle : pivot;
    const span = this.possibleSpan(this.span / factor);
    this.show(fixed - ((fixed - this.from) * span) / this.span, span);
  }

  /** @param {number} issue or -1 */
  select(issue) {
    this.selected = this.place = issue;
    this.inputs = issue < 0 ? [] : this.run.inputsOf(issue);
    this.users = issue < 0 ? [] : this.run.usersOf(issue);
    this.announce("focus");
  }

  /**
   * Selects an issue and pans to it.
   * @param {number} issue
   */
  reveal(issue, span = this.span) {
    const cycle = this.run.cycle[issue];
    if (span !== this.span || cycle < this.from || cycle + 1 > this.to) {
      this.show(cycle + 0.5 - span / 2, span);
    }
    this.select(issue);
  }

  /**
   * The same, zoomed in until names can be read.
   * @param {number} issue
   */
  goTo(issue) {
    this.reveal(issue, Math.min(this.span, Math.max(this.readableSpan, 3 * this.run.length[issue])));
  }

  /** @param {Highlight} highlight */
  mark(highlight) {
    this.highlight = highlight;
    this.marked.fill(0);
    for (const issue of highlight.issues) this.marked[issue] = 1;
    const { place } = this;
    this.select(-1);
    this.place = place;
  }

  clear() {
    this.highlight = null;
    this.marked.fill(0);
    this.select(-1);
  }

  /** @param {number} line */
  markLine(line) {
    const issues = this.run.issuesWhere((operation) => this.run.operations.line[operation] === line);
    const title = this.run.lineName(line).replace(/^\w+ /, (noun) => noun[0].toUpperCase() + noun.slice(1));
    this.mark({ kind: "line", title, issues, line });
  }

  markCritical() {
    const issues = this.run.issuesWhere((operation) => this.run.operations.critical[operation] > 0);
    this.mark({ kind: "critical", title: this.run.criticalName, issues });
  }

  /**
   * Finds a part of a name, or of a kind such as "vselect".
   * @param {string} query
   */
  search(query) {
    const { id, op, text } = this.run.operations;
    const wanted = query.toLowerCase();
    const holds = (/** @type {string | null} */ name) => (name || "").toLowerCase().includes(wanted);
    const raw = this.run.data.result.kind === "program";
    const issues = this.run.issuesWhere((i) => holds(id[i]) || holds(op[i]) || (raw && holds(text[i])));
    this.mark({ kind: "search", title: `“${query}”`, issues });
  }

  /**
   * Goes to the next highlighted issue, or the one before: from the reader's place if that is in
   * view, and otherwise from the edge of the view.
   * @param {1 | -1} direction
   */
  step(direction) {
    const { run, place, from, to } = this;
    const issues = this.highlight ? this.highlight.issues : [];
    const inView = place >= 0 && run.endOf(place) > from && run.cycle[place] < to;
    const isAhead = (/** @type {number} */ issue) => {
      if (inView) return direction > 0 ? issue > place : issue >= place;
      return run.cycle[issue] >= (direction > 0 ? Math.floor(from) : to);
    };
    const next = firstPassing(issues.length, (i) => isAhead(issues[i])) + Math.min(direction, 0);
    if (issues.length) this.goTo(issues[(next + issues.length) % issues.length]);
  }
}
