// The cards that only some runs have: loops, lanes, memory, the roofline, the graph and more.
import { SERIES_COUNT, seriesStyle } from "./colors.js";
import { button, byId, commas, counted, make, percent, rounded, share, table } from "./dom.js";
import { GraphView, showWidestThatFits } from "./pictures.js";
import { figureTable, loopFigures } from "./summary.js";

/** @typedef {import("./state.js").State} State */

const MOST_LOOPS = 8;
const MOST_REMARKS = 40;
const MOST_ROWS = 12;
const MOST_STAGES = 12;
/** More leave room only for their numbers. */
const MOST_NAMED_STAGES = 8;
/** Of the run. A loop of C that takes less gets no card. */
const NOTABLE_SHARE = 0.05;

/** @param {string} id @param {string} title @param {...import("./dom.js").Content} children */
function addCard(id, title, ...children) {
  const card = make("section.card", make("h2", title), ...children);
  card.id = id;
  card.setAttribute("aria-label", title);
  byId("sections").append(card);
  return card;
}

function showTimeline() {
  byId("schedule").scrollIntoView({ block: "start" });
}

/** @param {State} state @param {Place} place @param {string} label the line's name, unless given */
function lineButton(state, place, label = state.run.lineName(state.run.lineAt(place))) {
  const line = state.run.lineAt(place);
  if (!line || !state.run.data.source) return make("div.name", label);
  return make("div.chips.name", button(() => {
    state.markLine(line);
    showTimeline();
  }, label));
}

/**
 * The first iterations, each a stage behind the one before.
 * @param {LoopResult} loop
 */
function staircase({ stages }) {
  const iterations = Math.min(stages + 1, SERIES_COUNT);
  const prefix = stages > MOST_NAMED_STAGES ? "" : "S";
  const stairs = make("div.stairs");
  stairs.style.gridTemplateColumns = `max-content repeat(${stages + iterations - 1}, 1fr)`;
  for (let iteration = 0; iteration < iterations; iteration++) {
    for (let stage = -1; stage < stages; stage++) {
      const cell = make("span", stage < 0 ? `iteration ${iteration}\u00a0` : `${prefix}${stage}`);
      cell.style.gridArea = `${iteration + 1} / ${stage < 0 ? 1 : iteration + stage + 2}`;
      if (stage >= 0) cell.style.background = `color-mix(in srgb, ${seriesStyle(iteration)} 45%, transparent)`;
      stairs.append(cell);
    }
  }
  return stairs;
}

/** @param {State} state @param {LoopResult} loop @param {number} index */
function addLoop(state, loop, index) {
  const { loop_graph: loopGraph, result } = state.run.data;
  const optimal = loopGraph && result.caveats ? "The II is optimal for the graph as it is read" : "The II is optimal";
  const facts = [
    loop.ii === loop.lower_ii ? optimal : `The II is ${loop.ii - loop.lower_ii} above its bound`,
    counted(loop.stages, "stage"),
    loop.iterations !== undefined && counted(loop.iterations, "iteration"),
    (loop.unroll || 0) > 1 && `unrolled ${loop.unroll} times`,
  ];
  const backEdges = (result.inferred_distances || []).map(({ from, to }) => `${from} → ${to}`);
  const overlaps = loop.stages > 1 && loop.stages <= MOST_STAGES;
  const title = loop.remainder ? "Remainder of the loop" : "Loop";
  addCard(`loop-${index}`, loop.line ? `${title} at ${state.run.lineName(state.run.lineAt(loop))}` : title,
    loopGraph ? "" : figureTable(loopFigures(loop)),
    make("p", `${facts.filter(Boolean).join("; ")}.`), overlaps ? staircase(loop) : "",
    backEdges.length ? make("p.note", `A distance of 1 is assumed for ${backEdges.join(", ")}.`) : "");
}

/** @param {State} state */
function addLoops(state) {
  const time = (/** @type {LoopResult} */ loop) => loop.ii * (loop.iterations || 0);
  const { result } = state.run.data;
  const loops = (result.loops || []).filter((loop) => loop.ii).sort((a, b) => time(b) - time(a));
  const least = result.profile ? NOTABLE_SHARE * result.cycles : 0;
  const shown = loops.filter((loop) => time(loop) >= least).slice(0, MOST_LOOPS);
  shown.forEach((loop, index) => addLoop(state, loop, index));
  if (loops.length > shown.length) {
    const title = counted(loops.length - shown.length, "shorter loop");
    addCard("more-loops", title, make("p", "'vliw bounds' lists them."));
  }
}

/** @param {State} state @param {"function" | "loop"} noun @param {HotSpot[]} spots @param {number} rest */
function addHotSpots(state, noun, spots, rest) {
  const { cycles: whole, stall_cycles: stalls } = state.run.data.result;
  const figures = (/** @type {number} */ cycles) => [commas(cycles), share(cycles / whole)];
  const left = spots.slice(MOST_ROWS);
  /** @type {[string, number][]} */
  const others = [[`${commas(left.length)} more`, left.reduce((sum, spot) => sum + spot.cycles, 0)],
    [`in no ${noun}`, rest], ["memory stalls", stalls]];
  const rows = spots.slice(0, MOST_ROWS).map((spot) => [lineButton(state, spot),
    make("span", make("b", spot.function || ""), " ", make("code", spot.text || "")), ...figures(spot.cycles)]);
  const inner = noun === "loop" ? "inner loops" : "callees";
  addCard(`hot-${noun}s`, `The hottest ${noun}s`,
    table(["", "", ">cycles", "share"], [...rows, ...others.filter(([, cycles]) => cycles)
      .map(([label, cycles]) => ["", make("span.note", label), ...figures(cycles)])]),
    make("p.note", `Each has its own code, without ${inner}. A bundle's operations share its cycle.`));
}

/** @param {State} state */
function addProfile(state) {
  const { profile } = state.run.data.result;
  if (!profile) return;
  addHotSpots(state, "function", profile.functions, profile.outside_functions);
  if (profile.loops.length) addHotSpots(state, "loop", profile.loops, profile.outside_loops);
}

/** @param {State} state */
function addLanes(state) {
  const { lanes } = state.run.data.result;
  if (!lanes) return;
  addCard("lanes", "Lane use",
    make("p", `${percent(lanes.useful / lanes.issued)} of the lanes do useful work: `,
      `${commas(lanes.useful)} of ${commas(lanes.issued)}. Masks switch off the others.`),
    table(["", ">issued", ">wasted", "useful"], lanes.lines.slice(0, MOST_ROWS).map((row) =>
      [lineButton(state, row), commas(row.issued), commas(row.wasted),
        share(row.useful / row.issued)])));
}

/** @param {{stall_cycles: number}[]} sites */
function stallHeading(sites) {
  return sites.some((site) => site.stall_cycles) ? ">stalls" : "";
}

/** @param {{stall_cycles: number}} site */
function stallCell(site) {
  return site.stall_cycles ? make("b.warn", commas(site.stall_cycles)) : "";
}

/** @param {State} state @param {Memory} memory */
function requestTable(state, memory) {
  const sites = memory.instructions;
  const banked = memory.banks > 0;
  const headings = ["vector access", "pattern", stallHeading(sites), ">requests", ">sectors",
    banked ? ">bank passes" : "", "efficiency"];
  const left = memory.instruction_count - sites.length;
  const advice = new Map(sites.filter((site) => site.advice).reverse().map((site) => [site.advice, site.name]));
  return [
    table(headings, sites.map((site) =>
      [lineButton(state, site, site.name), site.pattern === "strided" ? `strided ${site.stride}` : site.pattern,
        stallCell(site), commas(site.requests), commas(site.sectors),
        site.passes ? `${commas(site.passes)}, at best ${commas(site.ideal || 0)}` : "",
        share(site.efficiency, `${rounded(100 * site.efficiency, 1)}%`)])),
    ...[...advice].reverse().map(([sentence, name]) => make("p", make("b", `${name}. `), sentence || "")),
    make("p.note", `A sector is ${memory.sector_bytes} bytes.`,
      left ? ` Left out: ${commas(left)} more that cost less.` : ""),
  ];
}

/** @param {State} state */
function addMemory(state) {
  const { memory } = state.run.data;
  if (!memory || memory.reuse.length === 0) return;
  const costliest = [...memory.reuse].sort((a, b) => b.stall_cycles - a.stall_cycles || b.accesses - a.accesses)
    .slice(0, MOST_ROWS);
  addCard("memory", "Access patterns",
    ...(memory.instructions.length ? requestTable(state, memory) : []),
    make("h3", "Reuse"),
    table(["access", stallHeading(costliest), ">words", ">distinct", "repeated"], costliest.map((site) =>
      [lineButton(state, site, site.name), stallCell(site), commas(site.accesses), commas(site.distinct),
        share(1 - site.distinct / site.accesses)])));
}

/** @param {State} state */
function addGraph(state) {
  const { run } = state;
  const { svg, note, ids } = run.data.graph;
  if (note) addCard("graph", "Dependency graph", make("p", note));
  if (!svg) return;
  const card = addCard("graph", "Dependency graph");
  card.classList.toggle("wide", ids.length > 24);
  new GraphView(svg, (node) => {
    const [issue] = run.issuesWhere((operation) => run.operations.id[operation] === ids[node]);
    if (issue === undefined) return;
    showTimeline();
    state.goTo(issue);
  }).start(card);
}

/** @param {Data} data */
function addRewrites({ result: { optimization, cycles } }) {
  if (!optimization) return;
  const { changes, profiled, cycles_before: before } = optimization;
  const gain = before ? `From ${commas(before)} cycles to ${commas(cycles)}.` : "";
  addCard("rewrites", "What -O did", make("p", changes.length ? gain : "No rewrite made it faster."),
    make("ol", ...changes.map(({ rewrite, summary }) => make("li", `${summary} (${rewrite})`))),
    profiled ? make("p.note", "It is tuned to the paths that this input takes, and right for every input.") : "");
}

/**
 * What stands between backticks is code.
 * @param {string} text
 */
function withQuotes(text) {
  return text.split("`").map((part, index) => (index % 2 ? make("code", part) : part));
}

/** @param {State} state */
function addRemarks(state) {
  const remarks = state.run.data.result.optimization?.remarks;
  if (!remarks) return;
  const left = remarks.length - MOST_REMARKS;
  const timed = !state.run.data.result.profile; // C has its table of the hottest loops
  addCard("remarks", "What -O did to loops",
    table(["", "", timed ? ">cycles" : ""], remarks.slice(0, MOST_REMARKS).map(({ loop, text, cycles, ...place }) =>
      [lineButton(state, place), make("span", make("b", `${loop}: `), ...withQuotes(text)),
        timed && cycles ? commas(cycles) : ""])),
    make("p.note", timed ? "The cycles of a loop leave out the loops inside it." : "",
      left > 0 ? ` 'vliw bounds' lists ${commas(left)} more.` : ""));
}

/** @param {Data} data */
function addRepacking({ repacking }) {
  if (repacking) addCard("repacking", "What --repack did", ...repacking.split("\n").map((line) => make("p", line)));
}

/** @param {Data} data */
function addIdle({ result: { idle, engines } }) {
  const rows = Object.entries(idle || {}).filter(([name]) => engines[name].ops);
  if (rows.length === 0) return;
  const causes = Object.keys(rows[0][1]);
  addCard("idle", "Why slots are idle",
    make("div.scrolls", table(["", ...causes.map((cause) => `>${cause.replace("_", " ")}`)], rows.map(([name, slots]) =>
      [make("div.name", name), ...causes.map((cause) => commas(slots[cause]))]))),
    make("p.note", "Each free slot of each cycle is put down to what held back the operation closest to taking it."));
}

/** @param {Data} data */
function addBuffers({ buffers }) {
  if (buffers) addCard("buffers", "Buffers after the run", make("pre.scrolls", buffers.trim()));
}

/** @param {Data} data */
function addWorking({ working }) {
  if (working.length < 2) return;
  addCard("working", "The tight bound, step by step",
    make("ol", ...working.map((step) => make(step.startsWith(" ") ? "li.remark" : "li", step))));
}

/** @param {State} state */
export function showSections(state) {
  const { data } = state.run;
  addProfile(state);
  addRemarks(state);
  addLoops(state);
  addLanes(state);
  addRewrites(data);
  addRepacking(data);
  addMemory(state);
  const roofline = data.rooflines.length ? addCard("roofline", "Roofline") : null;
  addIdle(data);
  addBuffers(data);
  addWorking(data);
  addGraph(state);
  if (roofline) showWidestThatFits(roofline, data.rooflines); // only now is its card's width known
}
