// The panel that explains the selected operation, or lists the highlighted ones.
import { button, byId, commas, counted, make, table } from "./dom.js";

/** @typedef {import("./state.js").State} State */

const MOST_CHIPS = 36;
const KEYS = [
  ["+ − 0", "zoom in, zoom out, fit"],
  ["← → ↑ ↓", "select a neighbour; with Shift, pan"],
  ["/", "search by name or kind"],
  ["c", "highlight the critical path"],
  ["n p", "next or previous highlighted operation"],
  ["Esc", "clear"],
];

/**
 * Buttons that lead to issues.
 * @param {State} state @param {number[]} issues
 */
function chips(state, issues) {
  const { run } = state;
  const buttons = issues.slice(0, MOST_CHIPS).map((issue) => button(() => {
    state.goTo(issue);
    byId("inspector").focus({ preventScroll: true }); // this button is gone now
  }, make("bdi", run.idOf(issue)), make("span.note", ` cycle ${commas(run.origin + run.cycle[issue])}`)));
  const rest = issues.length > MOST_CHIPS ? `and ${commas(issues.length - MOST_CHIPS)} more` : "";
  return make("div.chips", ...buttons, make("span.note", issues.length ? rest : "none on the timeline"));
}

/**
 * How the cycles in an operation's reasons differ from those of the run; or "".
 * @param {import("./run.js").Run} run @param {number} operation
 */
function ownOrigin(run, operation) {
  const { part_titles: titles, part_ii: intervals, result } = run.data;
  const part = run.operations.part[operation];
  if (intervals[part]) return `, counting from the start of an iteration of the ${titles[part]}`;
  if (titles.length > 1) return `, counting from the start of the ${titles[part]}`;
  return result.stall_cycles ? ", not counting stalls" : "";
}

/** @param {import("./run.js").Run} run @param {number} issue */
function issueFigures(run, issue) {
  const { operations } = run;
  const operation = run.operation[issue];
  const explained = operations.why[operation] !== null;
  const figures = [
    [explained && ownOrigin(run, operation) ? "cycle of the run" : "cycle", commas(run.origin + run.cycle[issue])],
    ["slot", `${run.engines[run.engineOf(issue)].name} ${run.seat[issue]}`],
    ["latency", commas(operations.latency[operation])],
    ["holds for", run.length[issue] > 1 && commas(run.length[issue])],
    ["iteration", run.iteration[issue] > 0 && commas(run.iteration[issue] - 1)],
    ["waited", explained && counted(operations.waited[operation], "cycle")],
    ["slack", explained && counted(operations.slack[operation], "cycle")],
    [run.lineNoun, operations.line[operation] > 0 && run.lineNumber(operations.line[operation])],
  ];
  return make("dl", ...figures.filter(([, value]) => value).map(([name, value]) =>
    make("div", make("dt", String(name)), make("dd", String(value)))));
}

/** @param {import("./run.js").Run} run @param {number} issue */
function issueReasons(run, issue) {
  const { why, leeway } = run.operations;
  const operation = run.operation[issue];
  if (why[operation] === null) return [];
  return [make("h3", `Why it sits here${ownOrigin(run, operation)}`),
    make("p.answer", `${why[operation]} ${leeway[operation]}`)];
}

/** @param {State} state */
function explainSelection(state) {
  const { run, selected } = state;
  const { op, text, critical, overhead } = run.operations;
  const operation = run.operation[selected];
  const tags = [op[operation],
    critical[operation] && run.criticalName.toLowerCase(), overhead[operation] && "overhead"];
  const assembly = text[operation];
  return [
    make("h2", make("bdi", run.idOf(selected)),
      ...tags.filter(Boolean).flatMap((tag) => [" ", make("span.tag", String(tag))])),
    assembly ? make("code", assembly) : "",
    ...issueReasons(run, selected),
    issueFigures(run, selected),
    make("h3", "Inputs"), chips(state, state.inputs),
    make("h3", "Users"), chips(state, state.users),
  ];
}

/** @param {State} state @param {import("./state.js").Highlight} highlight */
function explainHighlight(state, { kind, title, issues }) {
  const { run } = state;
  const counts = run.engines.map(() => 0);
  for (const issue of issues) counts[run.engineOf(issue)]++;
  const byEngine = run.engines.flatMap(({ name }, e) => (counts[e] ? [`${commas(counts[e])} on ${name}`] : []));
  const { bounds, reasons } = run.data.result;
  const meaning = kind === "critical" ? `${counted(bounds.critical_path, "cycle")}: ${reasons.critical_path}. ` : "";
  return [
    make("h2", `${title}: ${counted(issues.length, "operation")}`),
    make("p", meaning, issues.length ? `${byEngine.join(", ")}.` : ""),
    make("h3", "By cycle; n and p step through them"), chips(state, issues),
  ];
}

/** @param {State} state */
function invite(state) {
  const { run } = state;
  const { waited } = run.operations;
  const longest = run.operation.reduce((best, operation, issue) =>
    (waited[operation] > waited[run.operation[best]] ? issue : best), 0);
  const wait = waited[run.operation[longest]];
  return [
    make("h2", "Why is it there?"),
    make("p", "Click an operation for its inputs, its users and its slack. Click a source line for its operations."),
    ...(wait ? [make("h3", `The longest wait: ${counted(wait, "cycle")}`), chips(state, [longest])] : []),
    make("h3", "Keys"),
    table(["", ""], KEYS.map(([keys, meaning]) =>
      [make("div.chips", ...keys.split(" ").map((key) => make("kbd", key))), meaning])),
  ];
}

/**
 * Scrolls the page until the answer shows and covers nothing, but never past the timeline's toolbar.
 * @param {HTMLElement} panel
 */
function bringIntoSight(panel) {
  const answer = panel.querySelector("dl");
  if (!answer) return;
  const [frame, timeline] = [panel, byId("timeline")].map((element) => element.getBoundingClientRect());
  const isBeside = frame.left > timeline.right;
  const hidden = isBeside ? answer.getBoundingClientRect().bottom + 8 - window.innerHeight
    : timeline.bottom + frame.height - window.innerHeight;
  const pixels = Math.min(hidden, byId("schedule").getBoundingClientRect().top);
  if (pixels > 0) window.scrollBy(0, pixels);
}

/** @param {State} state */
export function startInspector(state) {
  const panel = byId("inspector");
  panel.tabIndex = -1;
  state.watch(["focus"], () => {
    if (state.selected >= 0) panel.replaceChildren(...explainSelection(state));
    else if (state.highlight) panel.replaceChildren(...explainHighlight(state, state.highlight));
    else panel.replaceChildren(...invite(state));
    panel.classList.toggle("answers", state.selected >= 0);
    panel.scrollTop = 0;
    bringIntoSight(panel);
  });
}
