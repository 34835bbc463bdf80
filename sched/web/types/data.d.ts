// The data that sched/views/page_data.c packs into the report.
// A `wait` is the cycles since the entry before, and a `step` is the change in an index.

interface PackedLevels { wait: number[]; value: number[] }
interface PackedStretches { wait: number[]; length: number[]; part: number[] }

/** Columns with an entry for each slot of the program, or each node of a graph file. */
interface Operations {
  id: string[];
  op: (string | null)[];
  text: (string | null)[];
  engine: number[];
  line: number[];
  latency: number[];
  part: number[];
  overhead: number[];
  critical: number[];
  why: (string | null)[];
  leeway: (string | null)[];
  slack: number[];
  waited: number[];
}

interface Recording {
  start: number;
  end: number;
  cut: boolean;
  engines: { name: string; slots: number; seats: number; busy: PackedLevels }[];
  resources: { name: string; units: number; busy: PackedLevels }[];
  live: PackedLevels;
  parts: PackedStretches;
  stalls: PackedStretches;
  issues: { wait: number[]; length: number[]; seat: number[]; iteration: number[]; step: number[] };
  links: { step: number[]; back: number[]; memory: number[] };
  operations: Operations;
}

/** A line in its own file. Only C has files. */
interface Place { file?: string; line?: number }

interface LoopResult extends Place {
  ii: number;
  lower_ii: number;
  resource_ii: number;
  recurrence_ii: number;
  stages: number;
  reason: string | null;
  unroll?: number;
  iterations?: number;
  remainder?: boolean;
}

/** A function or a loop of C. */
interface HotSpot extends Place { function: string | null; text?: string; cycles: number }

interface EngineResult {
  slots: number;
  ops: number;
  min_cycles: number;
  utilization: number;
  bound_with_extra_slot?: number;
}

interface ResourceResult {
  units: number;
  ops: number;
  utilization: number;
  bound_with_extra_unit?: number;
}

/** What `vliw run --json` prints. A loop graph has no cycles and no lower bound. */
interface Result {
  kind: "kernel" | "graph" | "program";
  params?: Record<string, number>;
  defines?: string[];
  scheduler?: string;
  cycles: number;
  lower_bound: number;
  quick_bound?: number;
  optimal: boolean;
  bounds: Record<"critical_path" | "resource" | "tight", number>;
  reasons: Record<"critical_path" | "resource" | "tight", string>;
  bottleneck: string | null;
  engines: Record<string, EngineResult>;
  resources?: Record<string, ResourceResult>;
  pools?: Record<string, EngineResult & { engines: string[] }>;
  bundles?: number;
  scratch_peak: number;
  scratch_words: number;
  stall_cycles: number;
  overhead: Record<string, number>;
  model?: { cycles: number };
  loops?: LoopResult[];
  lanes?: {
    useful: number;
    issued: number;
    lines: (Place & { useful: number; issued: number; wasted: number })[];
  };
  optimization?: {
    cycles_before?: number;
    profiled: boolean;
    changes: { rewrite: string; summary: string }[];
    remarks?: (Place & { loop: string; text: string; cycles: number })[];
  };
  profile?: { functions: HotSpot[]; outside_functions: number; loops: HotSpot[]; outside_loops: number };
  inferred_distances?: { from: string; to: string }[];
  caveats?: { text: string }[];
  idle?: Record<string, Record<string, number>>;
  advice?: string[];
}

/** What `vliw access --json` prints. */
interface Memory {
  sector_bytes: number;
  banks: number;
  instruction_count: number;
  instructions: {
    name: string;
    file?: string;
    line?: number;
    pattern: string;
    stride: number | null;
    requests: number;
    sectors: number;
    passes?: number;
    ideal?: number;
    stall_cycles: number;
    efficiency: number;
    advice: string | null;
  }[];
  reuse: (Place & { name: string; accesses: number; distinct: number; stall_cycles: number })[];
}

interface Data {
  verdict: string;
  check: string;
  /** What C returned, and whether doubles were floats; or empty. */
  outcome: string;
  scope: string;
  repacking: string | null;
  /** What --print shows, as text. */
  buffers: string | null;
  loop_graph: boolean;
  working: string[];
  part_titles: string[];
  part_ii: number[];
  /** Each pool's utilization, as `vliw run` rounds it. */
  pool_names: string[];
  pool_busy: string[];
  result: Result;
  memory?: Memory;
  /** SVG at several widths, the widest first; or none. */
  rooflines: string[];
  graph: { svg: string | null; note: string | null; ids: string[] };
  /** Without it, a line is a bundle, and line 1 is bundle 0. */
  source?: {
    line: number[];
    text: string[];
    /** Empty where a number is enough to name a line. `first` counts through all files, as `line` does. */
    files: { path: string; name: string; first: number }[];
  };
  recording: Recording;
}

/** Browsers have had it since 2023, but TypeScript 4 does not know it. */
interface Window {
  DecompressionStream: new (format: string) => ReadableWritablePair<Uint8Array, Uint8Array>;
}
