// Making elements and wording numbers. Strings only ever become text nodes, so users' names
// cannot turn into markup.

/** @typedef {Node | string} Content */

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tagAndClasses such as "td.number" @param {...Content} children */
export function make(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

/** @param {() => void} action @param {...Content} children */
export function button(action, ...children) {
  const element = make("button", ...children);
  element.addEventListener("click", action);
  return element;
}

/** @param {string} color */
export function swatch(color) {
  const element = make("span.swatch");
  element.style.background = color;
  return element;
}

/** @param {number} fraction */
export function bar(fraction) {
  const filled = make("span");
  filled.style.width = `${100 * Math.min(1, fraction || 0)}%`;
  return make("span.bar", filled);
}

/**
 * A bar with its percentage.
 * @param {number} fraction @param {string} text
 */
export function share(fraction, text = percent(fraction)) {
  return make("span.share", bar(fraction), make("span", text));
}

/**
 * @param {string[]} headings ">" before one marks a column of numbers; all may be empty
 * @param {Content[][]} rows
 */
export function table(headings, rows) {
  const kinds = headings.map((heading) => (heading.startsWith(">") ? ".number" : ""));
  const titles = headings.map((heading) => heading.replace(/^>/, ""));
  const body = make("tbody", ...rows.map((row) =>
    make("tr", ...row.map((cell, column) => {
      const element = make(`td${kinds[column]}`, cell);
      if (titles[column] && column > 0 && cell) element.dataset.label = titles[column];
      return element;
    }))));
  const head = make("thead", make("tr", ...titles.map((title, c) => make(`th${kinds[c]}`, title))));
  return titles.some(Boolean) ? make("table.stacks", head, body) : make("table.stacks", body);
}

/** Stacks the cells of each table that would be wider than its card. */
export function fitTables() {
  const tables = [...document.querySelectorAll("table.stacks")];
  for (const element of tables) element.classList.remove("stacked");
  const room = (/** @type {HTMLElement} */ parent) =>
    parent.clientWidth - 2 * parseFloat(getComputedStyle(parent).paddingLeft);
  const wide = tables.filter((element) =>
    element.scrollWidth > room(/** @type {HTMLElement} */ (element.parentElement)) + 1);
  for (const element of wide) element.classList.add("stacked");
}

const wholeNumbers = new Intl.NumberFormat("en-US");

/** @param {number} number */
export function commas(number) {
  return wholeNumbers.format(number);
}

/** @param {number} number @param {string} noun */
export function counted(number, noun) {
  return `${commas(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * As C's printf rounds, so that the page agrees with the text: an exact half goes to the even digit.
 * @param {number} value @param {0 | 1} decimals
 */
export function rounded(value, decimals) {
  const tiesDown = Number.isInteger(4 * value) && (value * 10 ** decimals) % 2 === 0.5;
  return (tiesDown ? value - 0.01 : value).toFixed(decimals);
}

/**
 * It never rounds to 0% or 100%.
 * @param {number} fraction
 */
export function percent(fraction) {
  const value = 100 * fraction;
  const fine = (value > 0 && value < 9.95) || (value > 99 && value < 100);
  return fine ? `${rounded(clamp(value, 0.1, 99.9), 1)}%` : `${rounded(value, 0)}%`;
}

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}

/**
 * The first index below `count` that passes `test`, or `count`. All later ones must pass too.
 * @param {number} count @param {(index: number) => boolean} test
 */
export function firstPassing(count, test) {
  let low = 0;
  for (let high = count; low < high;) {
    const middle = (low + high) >>> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
