// The card of --steps: the list scheduler's decisions, one at a time. Every sentence and table
// comes ready-made in the data.
import { button, byId, clamp, commas, counted, make } from "./dom.js";

const STEPS_IN_A_LEAP = 10;
const MOST_FREE_SLOTS_DRAWN = 4;

/** @param {StepPart} part @param {StepAttempt} attempt @returns {StepFrame[]} */
function attemptFrames(part, attempt) {
  const { steps } = attempt;
  if (!steps.length) return [{ part, attempt, skipped: 0, isLast: true }];
  return steps.map((step, i) => ({
    part, attempt, step, skipped: step.step - 1 - (i ? steps[i - 1].step : 0), isLast: i === steps.length - 1,
  }));
}

/** @param {StepFrame} frame */
function frameName({ attempt, step }) {
  if (!step) return attempt.title;
  const place = `Step ${commas(step.step)} of ${commas(attempt.step_count)}`;
  return attempt.ii ? `${place}, II ${attempt.ii}` : `${place}, cycle ${commas(step.cycle)}`;
}

/** @param {StepFrame} frame */
function frameStory(frame) {
  const { part, attempt, step, skipped, isLast } = frame;
  const left = step && isLast ? attempt.step_count - step.step : 0;
  return [
    make("h3", frameName(frame)),
    skipped ? make("p.note", `${counted(skipped, "step")} before this one: not shown.`) : "",
    step ? make("p", step.text) : "",
    left ? make("p.note", `${counted(left, "step")} after this one: not shown.`) : "",
    isLast ? make("p.strong", attempt.kept ? `${attempt.text} ${part.ending}` : attempt.text) : "",
  ];
}

/** @param {string} words that only a screen reader gets */
function spokenOnly(words) {
  return make("span.spoken", words);
}

/** @param {StepAttempt} attempt @param {SchedulerStep} step */
function readyList(attempt, step) {
  const items = step.ready.map(({ id, label, priority }) => {
    const item = make("li.operation", label);
    if (priority !== undefined) item.append(spokenOnly(", priority"), " ", make("b", `(${priority})`));
    if (id === step.id) {
      item.classList.add("chosen");
      item.append(spokenOnly(", chosen"));
    }
    return item;
  });
  const more = step.ready_count - step.ready.length;
  const title = `${attempt.ii ? "Unplaced" : "Ready"} before this step, by priority`;
  const list = make("ol", ...items, more ? make("li.note", `and ${commas(more)} more`) : "");
  list.setAttribute("aria-label", title);
  return make("div", make("h3", title), list);
}

/** @param {SchedulerStep} step @param {SchedulerStep["table"][0]["cells"][0]} occupants @param {number} units */
function reservationCell(step, occupants, units) {
  const taken = occupants.map(({ id, label, holding }) => {
    const kinds = `${id === step.id ? ".chosen" : ""}${holding ? ".holding" : ""}`;
    return make(`span.operation${kinds}`, label,
      spokenOnly(`${holding ? ", still held" : ""}${id === step.id ? ", just placed" : ""}; `));
  });
  const free = units - occupants.length;
  const gaps = free > MOST_FREE_SLOTS_DRAWN ? [make("span.note", `${commas(free)} free`)] : [
    ...Array.from({ length: free }, () => make("span.free")), spokenOnly(`${free} free`)];
  return make("td", make("div", ...taken, ...gaps));
}

/** @param {"col" | "row"} scope @param {string} title */
function headerCell(scope, title) {
  const cell = make("th", title);
  cell.setAttribute("scope", scope);
  return cell;
}

/** @param {StepPart} part @param {StepAttempt} attempt @param {SchedulerStep} step */
function reservationTable({ resources }, attempt, step) {
  const head = make("tr", headerCell("col", attempt.ii ? "row" : "cycle"),
    ...resources.map(({ name }) => headerCell("col", name)));
  const rows = step.table.map(({ row, cells }) => make("tr", headerCell("row", commas(row)),
    ...cells.map((cell, column) => reservationCell(step, cell, resources[column].units))));
  const title = `${attempt.ii ? "Modulo reservation" : "Reservation"} table after this step`;
  const grid = make("table", make("thead", head), make("tbody", ...rows));
  const box = make("div.reservations", grid);
  grid.setAttribute("aria-label", title);
  box.setAttribute("role", "group");
  box.setAttribute("aria-label", "Scrolls the table");
  box.tabIndex = 0;
  return make("div", make("h3", title), box);
}

/**
 * Scrolls the table's own box, and not the page, to what was just placed.
 * @param {HTMLElement} state
 */
function revealPlacement(state) {
  const box = state.querySelector(".reservations");
  const placed = state.querySelector("td .chosen:not(.holding)");
  if (!box || !placed) return;
  const [outer, inner] = [box.getBoundingClientRect(), placed.getBoundingClientRect()];
  box.scrollBy(Math.max(0, inner.right - outer.right + 4), Math.max(0, inner.bottom - outer.bottom + 8));
}

/**
 * A menu of the attempts, whose values are their first frames.
 * @param {StepFrame[]} frames
 */
function attemptMenu(frames) {
  const menu = /** @type {HTMLSelectElement} */ (make("select"));
  frames.forEach(({ part, attempt }, i) => {
    if (!i || frames[i - 1].attempt !== attempt) menu.append(new Option(`${part.title}: ${attempt.title}`, String(i)));
  });
  menu.setAttribute("aria-label", "Part of the program, and attempt");
  menu.hidden = menu.length === 1;
  return menu;
}

class StepperCard {
  /** @param {StepFrame[]} frames */
  constructor(frames) {
    this.frames = frames;
    this.at = 0;
    this.menu = attemptMenu(frames);
    this.previous = button(() => this.show(this.at - 1), "Previous");
    this.next = button(() => this.show(this.at + 1), "Next");
    this.slider = /** @type {HTMLInputElement} */ (make("input"));
    Object.assign(this.slider, { type: "range", min: 0, max: frames.length - 1 });
    this.slider.setAttribute("aria-label", "Step");
    this.rule = make("p.note");
    this.story = make("div.story");
    this.story.setAttribute("role", "status");
    this.state = make("div.state");
  }

  /** @param {HTMLElement} card */
  start(card) {
    card.append(this.menu, make("div.controls", this.previous, this.slider, this.next), this.story, this.state,
      this.rule, make("p.note", "On the buttons or the slider, the arrow keys step, and Home and End jump."));
    this.menu.addEventListener("change", () => this.show(Number(this.menu.value)));
    this.slider.addEventListener("input", () => this.show(this.slider.valueAsNumber));
    for (const control of [this.previous, this.slider, this.next]) {
      control.addEventListener("keydown", (event) => this.onKey(event));
    }
    this.menu.addEventListener("keydown", (event) => event.stopPropagation());
    this.show(0);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    /** @type {Record<string, number>} */
    const moves = {
      ArrowLeft: -1, ArrowRight: 1, PageDown: -STEPS_IN_A_LEAP, PageUp: STEPS_IN_A_LEAP, Home: -Infinity, End: Infinity,
    };
    if (!(event.key in moves) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    this.show(this.at + moves[event.key]);
  }

  /** @param {number} index */
  show(index) {
    this.at = clamp(index, 0, this.frames.length - 1);
    const frame = this.frames[this.at];
    const { part, attempt, step } = frame;
    this.menu.value = String(this.frames.findIndex((other) => other.attempt === attempt));
    this.slider.valueAsNumber = this.at;
    this.slider.setAttribute("aria-valuetext", `${frameName(frame)}, in the ${part.title}`);
    // A button that is really disabled would lose the focus, and with it the keys.
    this.previous.setAttribute("aria-disabled", String(this.at === 0));
    this.next.setAttribute("aria-disabled", String(this.at === this.frames.length - 1));
    this.rule.textContent = step ? attempt.rule : "";
    this.story.replaceChildren(...frameStory(frame));
    this.state.replaceChildren(...(step ? [readyList(attempt, step), reservationTable(part, attempt, step)] : []));
    revealPlacement(this.state);
  }
}

/** @param {Data} data */
export function startStepper({ steps }) {
  if (!steps) return;
  const card = byId("stepper");
  const frames = steps.parts.flatMap((part) => part.attempts.flatMap((attempt) => attemptFrames(part, attempt)));
  card.append(make("h2", "Steps of the list scheduler"));
  card.hidden = false;
  if (frames.length) new StepperCard(frames).start(card);
  if (steps.note) card.append(make("p.note", steps.note));
}
