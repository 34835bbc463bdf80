// Cutting names to fit. The middle goes first, but never the place where a name parts from the one
// most like it.
import { firstPassing } from "./dom.js";

const FEWEST_LETTERS = 2;

/** @param {string[]} a @param {string[]} b letters */
function sharedLength(a, b) {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/**
 * `count` of the letters, with ellipses for the rest.
 * @param {string[]} letters @param {number} count @param {number} telling the index of one to keep
 */
function keep(letters, count, telling) {
  const head = Math.floor(count / 2);
  const tail = count - head;
  const start = letters.slice(0, head).join("");
  if (telling < head || telling >= letters.length - tail) return `${start}…${letters.slice(-tail).join("")}`;
  const from = Math.max(head, telling + 1 - tail);
  return `${start}${from > head ? "…" : ""}${letters.slice(from, from + tail).join("")}…`;
}

export class Labels {
  /** @param {string[]} names all that should be told apart */
  constructor(names) {
    this.sorted = [...new Set(names)].sort();
  }

  /**
   * The index of the first letter by which `name` differs from every other.
   * @param {string} name
   */
  tellingLetter(name) {
    const place = firstPassing(this.sorted.length, (i) => this.sorted[i] >= name);
    const neighbours = [this.sorted[place - 1], this.sorted[place + 1]];
    return Math.max(...neighbours.map((other) => sharedLength([...name], [...(other || "")])));
  }

  /**
   * As much of `name` as fits, or "" if that is too little to read.
   * @param {string} name @param {(text: string) => boolean} fits
   */
  cut(name, fits) {
    if (fits(name)) return name;
    const letters = [...name];
    const telling = this.tellingLetter(name);
    const count = firstPassing(letters.length, (n) => n >= FEWEST_LETTERS && !fits(keep(letters, n, telling))) - 1;
    return count >= FEWEST_LETTERS ? keep(letters, count, telling) : "";
  }
}
