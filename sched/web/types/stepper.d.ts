// The key "steps", as sched/views/walkthrough_json.c writes it. docs/json.md describes it.

interface StepOperation {
  id: string;
  label: string;
}

interface SchedulerStep extends StepOperation {
  step: number;
  cycle: number;
  text: string;
  evicted: string[];
  ready: (StepOperation & { priority?: number })[];
  ready_count: number;
  /** A row has a cell for each of the part's resources. */
  table: { row: number; cells: (StepOperation & { holding?: boolean })[][] }[];
}

interface StepAttempt {
  ii?: number;
  kept: boolean;
  title: string;
  rule: string;
  text: string;
  step_count: number;
  steps: SchedulerStep[];
}

interface StepPart {
  title: string;
  resources: { name: string; units: number }[];
  attempts: StepAttempt[];
  ending: string;
}

/** What the stepper shows at one place of its slider. An attempt without steps has one too. */
interface StepFrame {
  part: StepPart;
  attempt: StepAttempt;
  step?: SchedulerStep;
  /** Steps that were left out just before it. */
  skipped: number;
  isLast: boolean;
}

interface Data {
  steps?: { parts: StepPart[]; note: string | null };
}
