// Starts the report, and wires its toolbar and the keys that work anywhere.
import { Coloring, readTheme, schemesFor, seriesStyle } from "./colors.js";
import { byId, commas, counted, fitTables, make, swatch } from "./dom.js";
import { startInspector } from "./inspector.js";
import { Run, unpack } from "./run.js";
import { showSections } from "./sections.js";
import { Listing } from "./source.js";
import { State } from "./state.js";
import { startStepper } from "./stepper.js";
import { showSummary } from "./summary.js";
import { Timeline, ZOOM_STEP } from "./timeline.js";

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").setAttribute("aria-pressed", String(dark));
}

/** @param {State} state @param {Coloring} coloring */
function startTheme(state, coloring) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = (/** @type {boolean} */ dark) => {
    setTheme(dark);
    coloring.theme = readTheme();
    state.announce("colors");
  };
  system.addEventListener("change", () => apply(system.matches));
  byId("theme").addEventListener("click", () => apply(document.documentElement.dataset.theme !== "dark"));
  apply(system.matches);
}

/** @param {State} state @param {Coloring} coloring */
function startColors(state, coloring) {
  const { run } = state;
  const menu = /** @type {HTMLSelectElement} */ (byId("color-by"));
  const schemes = schemesFor(run);
  const marks = [
    run.operations.overhead.includes(1) && make("li.note", "underlined: overhead"),
    run.stalls.length > 0 && make("li.warn", "▔ stall"),
  ];
  const apply = () => {
    coloring.choose(schemes[menu.selectedIndex]);
    byId("legend").replaceChildren(
      ...coloring.legend.map(({ label, series }) => make("li", swatch(seriesStyle(series)), label)),
      ...marks.map((mark) => mark || ""));
    state.announce("colors");
  };
  menu.append(...schemes.map((scheme) => make("option", scheme)));
  menu.addEventListener("change", apply);
  apply();
}

/** @param {State} state */
function startZoom(state) {
  const { run } = state;
  byId("zoom-in").addEventListener("click", () => state.zoom(ZOOM_STEP));
  byId("zoom-out").addEventListener("click", () => state.zoom(1 / ZOOM_STEP));
  byId("zoom-fit").addEventListener("click", () => state.show(0, run.cycles));
  state.watch(["view"], () => {
    const [first, last] = [Math.floor(state.from + 1e-6), Math.ceil(state.to - 1e-6) - 1];
    const { start: origin, end } = run.data.recording;
    byId("range").textContent = counted(run.count, "operation") +
      (end > origin ? `; showing cycles ${commas(origin + first)} to ${commas(origin + last)}` : "");
  });
}

/** @param {State} state */
function startHighlights(state) {
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  const critical = byId("critical");
  const showing = () => state.highlight && state.highlight.kind;
  search.addEventListener("input", () => (search.value.trim() ? state.search(search.value.trim()) : state.clear()));
  search.addEventListener("keydown", (event) => event.key === "Enter" && state.step(event.shiftKey ? -1 : 1));
  const steps = ["previous", "next"].map((id) => /** @type {HTMLButtonElement} */ (byId(id)));
  steps.forEach((step, i) => step.addEventListener("click", () => state.step(i ? 1 : -1)));
  critical.textContent = state.run.criticalName;
  critical.hidden = !state.run.operations.critical.includes(1);
  critical.addEventListener("click", () => (showing() === "critical" ? state.clear() : state.markCritical()));
  state.watch(["focus"], () => {
    const { highlight } = state;
    const place = highlight ? highlight.issues.indexOf(state.selected) + 1 : 0;
    const count = highlight ? counted(highlight.issues.length, "operation") : "";
    byId("found").textContent = place ? `${commas(place)} of ${count}` : count;
    for (const step of steps) step.disabled = !highlight || highlight.issues.length === 0;
    critical.setAttribute("aria-pressed", String(showing() === "critical"));
    if (showing() !== "search") search.value = "";
  });
}

/** @param {State} state */
function startKeys(state) {
  const press = (/** @type {string} */ id) => () => byId(id).click();
  /** @type {Record<string, () => void>} */
  const actions = {
    "+": press("zoom-in"),
    "=": press("zoom-in"),
    "-": press("zoom-out"),
    "0": press("zoom-fit"),
    "c": press("critical"),
    "n": () => state.step(1),
    "p": () => state.step(-1),
    "/": () => byId("search").focus(),
    "Escape": () => state.clear(),
  };
  document.addEventListener("keydown", (event) => {
    const inField = [byId("search"), byId("color-by")].some((field) => field === event.target);
    const typing = inField && event.key !== "Escape";
    if (typing || !actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (inField) byId("timeline").focus({ preventScroll: true });
    actions[event.key]();
  });
}

/** @param {Data} data */
function showCoverage({ recording: { start, end, cut }, result, loop_graph: loopGraph }) {
  const notice = byId("coverage");
  notice.hidden = !cut && (loopGraph || (start === 0 && end >= result.cycles));
  const covered = end > start ? `The timeline holds only cycles ${commas(start)} to ${commas(end - 1)}.`
    : `The timeline is empty: --cycles starts after the run's last cycle, ${commas(result.cycles - 1)}.`;
  notice.textContent = `${covered} The other figures cover the whole run. ` +
    (cut ? `For what follows, write the report with --cycles ${end}..` : "");
}

/** @param {Data} data */
function start(data) {
  const state = new State(new Run(data));
  const coloring = new Coloring(state.run);
  byId("plain").hidden = true;
  byId("main").hidden = false;
  showSummary(state.run);
  showCoverage(data);
  startTheme(state, coloring);
  startColors(state, coloring);
  startZoom(state);
  startHighlights(state);
  startKeys(state);
  startInspector(state);
  new Timeline(state, coloring).start();
  new Listing(state, coloring).start();
  showSections(state);
  startStepper(data);
  fitTables();
  window.addEventListener("resize", fitTables);
}

unpack(byId("data").textContent || "").then(start);
