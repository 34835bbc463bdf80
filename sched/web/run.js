// The recorded run, unpacked for quick look-ups. An issue is one execution of an operation.
// Cycles count from the start of the recording.
import { firstPassing } from "./dom.js";

/** @param {string} base64 of deflated JSON @returns {Promise<Data>} */
export function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const packed = /** @type {ReadableStream} */ (new Response(bytes).body);
  return new Response(packed.pipeThrough(new window.DecompressionStream("deflate"))).json();
}

/** @param {number[]} differences */
function runningSums(differences) {
  let sum = 0;
  return differences.map((difference) => (sum += difference));
}

/** A quantity that changes in steps. */
export class Levels {
  /** @param {PackedLevels} packed */
  constructor(packed) {
    this.cycle = runningSums(packed.wait);
    this.value = packed.value;
    this.peak = this.value.reduce((a, b) => Math.max(a, b), 0);
    this.areaBefore = runningSums(packed.wait.map((wait, i) => (i ? wait * this.value[i - 1] : 0)));
  }

  /** @param {number} time */
  indexAt(time) {
    return firstPassing(this.cycle.length, (i) => this.cycle[i] > time) - 1;
  }

  /** @param {number} time */
  at(time) {
    return this.value[this.indexAt(time)] || 0;
  }

  /** @param {number} time */
  areaUpTo(time) {
    const i = this.indexAt(time);
    return i < 0 ? 0 : this.areaBefore[i] + (time - this.cycle[i]) * this.value[i];
  }

  /** @param {number} from @param {number} to */
  mean(from, to) {
    return (this.areaUpTo(to) - this.areaUpTo(from)) / (to - from);
  }

  /** @param {number} from @param {number} to */
  most(from, to) {
    let most = 0;
    for (let i = Math.max(0, this.indexAt(from)); this.cycle[i] < to; i++) {
      most = Math.max(most, this.value[i]);
    }
    return most;
  }
}

/** @typedef {{start: number, end: number, part: number}} Stretch */

/** @param {PackedStretches} packed @returns {Stretch[]} */
function stretchesOf(packed) {
  return runningSums(packed.wait).map((start, i) =>
    ({ start, end: start + packed.length[i], part: packed.part[i] }));
}

export class Run {
  /** @param {Data} data */
  constructor(data) {
    const { recording } = data;
    this.data = data;
    this.lineNoun = data.source ? "line" : "bundle";
    this.files = data.source?.files || [];
    /** A loop graph has no critical path but its recurrence. */
    this.criticalName = data.loop_graph ? "Recurrence" : "Critical path";
    this.origin = recording.start;
    this.operations = recording.operations;
    this.cycle = runningSums(recording.issues.wait);
    this.length = recording.issues.length;
    this.seat = recording.issues.seat;
    this.iteration = recording.issues.iteration;
    this.operation = runningSums(recording.issues.step);
    this.count = this.cycle.length;
    this.cycles = Math.max(recording.end - recording.start, (this.cycle[this.count - 1] || 0) + 1);

    this.linkTo = runningSums(recording.links.step);
    this.linkFrom = this.linkTo.map((to, link) => to - recording.links.back[link]);
    /** Whether the timeline holds the run that the summary speaks of, and nothing else. */
    this.whole = !data.loop_graph && recording.start === 0 && recording.end >= data.result.cycles;
    this.live = new Levels(recording.live);
    this.parts = stretchesOf(recording.parts);
    this.stalls = stretchesOf(recording.stalls);
    this.engines = recording.engines.map(({ name, slots, seats, busy }) => ({
      name,
      slots,
      busy: new Levels(busy),
      /** The issues of each slot, by rising cycle. */
      tracks: Array.from({ length: seats }, () => /** @type {number[]} */ ([])),
    }));
    this.resources = recording.resources.map(({ name, units, busy }) => ({ name, units, busy: new Levels(busy) }));
    for (let issue = 0; issue < this.count; issue++) this.trackOf(issue).push(issue);
  }

  /**
   * The recording counts lines through all files, and results count them in each.
   * @param {Place} place
   */
  lineAt({ file, line }) {
    const found = this.files.find(({ path }) => path === file);
    return line ? line + (found ? found.first - 1 : 0) : 0;
  }

  /**
   * "12", or "sort.c:12" in a program of several files.
   * @param {number} line
   */
  lineNumber(line) {
    const file = this.files.filter(({ first }) => first <= line).pop();
    if (file) return `${file.name}:${line - file.first + 1}`;
    return String(this.data.source ? line : line - 1);
  }

  /** @param {number} line */
  lineName(line) {
    return this.files.length ? this.lineNumber(line) : `${this.lineNoun} ${this.lineNumber(line)}`;
  }

  /**
   * How busy a pool is over the run, worded as `vliw run` has it.
   * @param {string} name
   */
  busyText(name) {
    return this.data.pool_busy[this.data.pool_names.indexOf(name)];
  }

  /** @param {number} issue */
  engineOf(issue) {
    return this.operations.engine[this.operation[issue]];
  }

  /** @param {number} issue */
  trackOf(issue) {
    return this.engines[this.engineOf(issue)].tracks[this.seat[issue]];
  }

  /** @param {number} issue */
  idOf(issue) {
    return this.operations.id[this.operation[issue]];
  }

  /**
   * A graph file's name as typed. Elsewhere, without the number that tells namesakes apart.
   * @param {string} id
   */
  nameOf(id) {
    return this.data.result.kind === "graph" ? id : id.replace(/#\d+$/, "");
  }

  /** @param {number} issue */
  endOf(issue) {
    return this.cycle[issue] + this.length[issue];
  }

  /**
   * Where the first issue that ends after `time` is.
   * @param {number[]} track @param {number} time
   */
  placeIn(track, time) {
    return firstPassing(track.length, (i) => this.endOf(track[i]) > time);
  }

  /**
   * The issue closest to `time`, or -1.
   * @param {number[]} track @param {number} time
   */
  nearest(track, time) {
    const place = this.placeIn(track, time);
    if (place === track.length) return place ? track[place - 1] : -1;
    const earlier = place > 0 && time - this.endOf(track[place - 1]) < this.cycle[track[place]] - time;
    return track[earlier ? place - 1 : place];
  }

  /** @param {number} issue */
  inputsOf(issue) {
    const place = (/** @type {number} */ to) =>
      firstPassing(this.linkTo.length, (link) => this.linkTo[link] >= to);
    return this.linkFrom.slice(place(issue), place(issue + 1));
  }

  /** @param {number} issue */
  usersOf(issue) {
    return this.linkTo.filter((_, link) => this.linkFrom[link] === issue);
  }

  /**
   * The issues of the operations that pass `test`.
   * @param {(operation: number) => boolean} test
   */
  issuesWhere(test) {
    const passes = this.operations.id.map((_, operation) => test(operation));
    const issues = [];
    for (let issue = 0; issue < this.count; issue++) {
      if (passes[this.operation[issue]]) issues.push(issue);
    }
    return issues;
  }
}
