// The top of the page: the verdict, cycles against each bound, the engines and the advice.
import { bar, byId, commas, counted, make, share, table } from "./dom.js";

const MOST_UNIONS = 3;

/** @typedef {import("./run.js").Run} Run */
/** @typedef {[label: string, cycles: number, reason: string | null]} Figure */

/** @param {Result} result @returns {Figure[]} */
function runFigures(result) {
  const { bounds, reasons } = result;
  const how = result.scheduler ? `scheduled by ${result.scheduler}` : "as written";
  const stalls = result.stall_cycles ? `, with ${counted(result.stall_cycles, "cycle")} of stalls` : "";
  /** @type {Figure[]} */
  const figures = [["cycles", result.cycles, how + stalls]];
  if (result.lower_bound > bounds.tight) {
    figures.push(["lower bound", result.lower_bound, "the search ruled out every shorter schedule"]);
  }
  figures.push(["tight bound", bounds.tight, reasons.tight],
    ["resource bound", bounds.resource, reasons.resource],
    ["critical path", bounds.critical_path, reasons.critical_path]);
  if (result.model) figures.push(["model", result.model.cycles, "the kernel's own prediction"]);
  return figures;
}

/** @param {LoopResult} loop @returns {Figure[]} */
export function loopFigures(loop) {
  const recurrent = loop.recurrence_ii > loop.resource_ii;
  /** @type {Figure[]} */
  const figures = [["II", loop.ii, "cycles from one iteration to the next"]];
  if (loop.lower_ii > Math.max(loop.resource_ii, loop.recurrence_ii)) {
    figures.push(["lower bound", loop.lower_ii, "no smaller II has a schedule"]);
  }
  figures.push(["resource II", loop.resource_ii, recurrent ? null : loop.reason],
    ["recurrence II", loop.recurrence_ii, recurrent ? loop.reason : null]);
  return figures;
}

/**
 * The first is the measure, and the others are bounds on it.
 * @param {Figure[]} figures
 */
export function figureTable(figures) {
  const largest = Math.max(1, ...figures.map(([, cycles]) => cycles));
  const element = table(["", ">", "", ""], figures.map(([label, cycles, reason]) =>
    [make("div.name", label), commas(cycles), bar(cycles / largest), make("span.note", reason || "")]));
  element.classList.add("figures");
  element.querySelectorAll("tr")[0].classList.add("strong");
  return element;
}

/** @param {Data} data */
function showVerdict({ verdict, check, outcome, result, loop_graph: loopGraph }) {
  const colon = verdict.indexOf(":");
  byId("verdict").append(make("strong", verdict.slice(0, colon)), " ",
    make(result.optimal && !result.caveats ? "span.good" : "span", verdict.slice(colon + 2, -1)));
  byId("bounds").append(figureTable(loopGraph && result.loops ? loopFigures(result.loops[0]) : runFigures(result)));
  byId("check").textContent = outcome + check;
}

/** @typedef {{name: string, units: number, ops: number, utilization: number, whatIf?: number}} Pool */

/**
 * The engines, the shared resources, and the unions of engines that need most cycles.
 * @param {Data} data @returns {Pool[]}
 */
function poolsOf({ result, recording }) {
  const engines = recording.engines.map(({ name }) => {
    const { slots, ops, utilization, bound_with_extra_slot: whatIf } = result.engines[name];
    return { name, units: slots, ops, utilization, whatIf };
  });
  const resources = Object.entries(result.resources || {})
    .map(([name, resource]) => ({ ...resource, name, whatIf: resource.bound_with_extra_unit }));
  const unions = Object.entries(result.pools || {}).sort(([, a], [, b]) => b.min_cycles - a.min_cycles)
    .slice(0, MOST_UNIONS).map(([name, union]) => ({ ...union, name, units: union.slots }));
  return [...engines, ...resources, ...unions];
}

/**
 * A pipelined loop keeps its words even in the cycles when nothing in them is live.
 * @param {Run} run
 */
function scratchNote({ data: { result }, live, whole }) {
  const differs = whole && live.value.length && live.peak < result.scratch_peak;
  return `Scratch: at most ${commas(result.scratch_peak)} of ${counted(result.scratch_words, "word")} in use` +
    (differs ? `, of which at most ${commas(live.peak)} are live at once.` : ".");
}

/** @param {Run} run */
function showEngines(run) {
  const { data } = run;
  const { result } = data;
  const pools = poolsOf(data);
  const rows = pools.map(({ name, units, ops, utilization, whatIf }) =>
    [make("div.name", name), commas(units), commas(ops), share(utilization, run.busyText(name)),
      whatIf === undefined ? "" : commas(whatIf)]);
  const whatIfs = result.quick_bound !== undefined;
  const engines = table(["", ">slots", ">ops", "busy", whatIfs ? ">+1 slot" : ""], rows);
  engines.querySelectorAll("tbody tr").forEach((row, e) =>
    row.classList.toggle("strong", pools[e].name === result.bottleneck));
  const overhead = Object.entries(result.overhead).filter(([, count]) => count)
    .map(([kind, count]) => `${kind} ${commas(count)}`).join(", ");
  const notes = [
    whatIfs && `+1 slot: what the bound of ${commas(result.quick_bound || 0)} would become.`,
    result.kind !== "graph" && scratchNote(run),
    result.bundles !== undefined && `Code: ${counted(result.bundles, "bundle")}.`,
    overhead && `Overhead: ${overhead}.`,
  ];
  byId("engines").append(engines);
  byId("engines").after(make("p.note", notes.filter(Boolean).join(" ")));
}

/** @param {Run} run */
export function showSummary(run) {
  const { data } = run;
  const { params, defines, advice } = data.result;
  byId("settings").append(...Object.entries(params || {}).map(([name, value]) => make("li", `${name}=${value}`)));
  byId("settings").append(...(defines || []).map((define) => make("li", `-D${define}`)));
  showVerdict(data);
  showEngines(run);
  byId("advice").append(...(advice || []).map((sentence) => make("li", sentence)));
  byId("scope").textContent = data.scope;
}
