// What the console reads of the server's replies. /openapi.json describes them whole. Times are RFC 3339.

export type Amounts = Partial<Record<string, number>>;
export type Labels = Record<string, string>;

export interface Reference {
  kind: string;
  apiGroup?: string;
  namespace?: string | null;
  name: string;
  uid?: string | null;
  /** The console's own, for a pod's node: when the pod was bound, which stands in for the UID. */
  boundAt?: string;
}

export interface Moment {
  logId: string;
  seq: number;
  time: string | null;
  synced: boolean;
  partial: boolean;
  currentAsOf: string | null;
  gaps: string[];
}

export interface List<Row> {
  items: Row[];
}

export interface Found<Row> extends List<Row> {
  total: number;
}

export interface PeriodReply {
  from: string | null;
  to: string | null;
  unsyncedSeconds: number;
  unloggedSeconds: number;
  partialSeconds: number;
}

export interface Totals extends Moment {
  nodes: { total: number; ready: number; unschedulable: number };
  tasks: { pending: number; running: number; bound: number };
  jobs: { pending: number; running: number; suspended: number };
  allocatable: Amounts;
  requested: Amounts;
  waiting: Amounts;
  findings: number;
}

export interface Series {
  allocatable: number[];
  requested: number[];
  waiting: number[];
  wanted: number[];
}

export interface Timeline {
  from: string | null;
  to: string | null;
  samples: { time: (string | null)[]; synced: boolean[]; unsyncedSeconds: number[] };
  resources: Partial<Record<string, Series>>;
}

export interface Finding extends Reference {
  type: string;
  severity: "error" | "warning";
  message: string;
  since: string;
  until: string | null;
  openAtPoint: boolean;
  node: string | null;
  jobs: Reference[];
}

export interface FoundNode {
  node: {
    name: string;
    uid: string | null;
    labels: Labels;
    taints: { key?: string; value?: string; effect?: string }[];
    allocatable: Amounts;
    requested: Amounts;
    createdAt: string | null;
  };
  states: string[];
  overcommitted: string[];
  scarcest: string;
}

export interface Device {
  driver: string;
  pool: string;
  name: string;
  state: string;
  holders: Reference[];
}

export interface Stretch {
  state: "Waiting" | "Running";
  from: string;
  to: string;
}

export interface Job extends Reference {
  uid: string;
  ownerUid: string | null;
  queue: string | null;
  createdAt: string | null;
  startedAt: string | null;
  endedAt: string | null;
  deletedAt: string | null;
  stretches: Stretch[];
  waitSeconds: number | null;
  runSeconds: number | null;
  outcome: string;
  phaseAtPoint: string | null;
  pods: number;
  milliGpus: number;
  causes: string[];
}

export interface Pod {
  namespace: string | null;
  name: string;
  uid: string;
  labels: Labels;
  jobs: Reference[];
  queues: string[];
  node: string | null;
  requests: Amounts;
  milliGpus: number;
  priority: number;
  createdAt: string;
  boundAt: string | null;
  endedAt: string | null;
  waitSeconds: number;
  runSeconds: number | null;
  outcome: string;
  phaseAtPoint: string | null;
  cause: string | null;
  exitCode: number | null;
  message: string | null;
  by: Reference[];
  inferred: boolean;
  /** Who ended it, if an audit log says. */
  user: string | null;
}

export interface WaitGroup {
  cause: string | null;
  count: number;
  oldest: (Reference & { createdAt: string | null; message: string | null; named: Reference[] })[];
}

export interface Explanation extends Reference {
  summary: string;
  causes: { code: string; message: string; about: Reference[] }[];
  sections: { title: string; lines: string[] }[];
}

export interface Version {
  seq: number;
  time: string;
  type: string;
  late: boolean;
  inferredFrom: string | null;
  /** Who made it, if an audit log says. */
  user: string | null;
  rebuilt: boolean;
  changes: { path: string; from: unknown; to: unknown }[];
}

export interface Incarnation extends Reference {
  omitted: number;
  versions: Version[];
}

export interface QuotaFigures {
  nominal: Amounts;
  limit: Amounts;
  used: Amounts;
  borrowed: Amounts;
  reported: Amounts;
}

export interface Quota extends Reference, QuotaFigures {
  parent: string | null;
  waiting: number;
  stopped: string | null;
  flavors: (QuotaFigures & { name: string })[];
}

export interface Waits {
  count: number;
  p50: number | null;
  p95: number | null;
  max: number | null;
}

export interface Readings {
  hours: Amounts;
  gpuHours: number;
  peak: Amounts;
  peakMilliGpus: number;
}

export interface UsageItem extends Readings {
  group: Record<string, string | number | null>;
  from: string;
  to: string;
  waits: Waits;
}

export interface Usage extends PeriodReply, List<UsageItem> {
  steps: { from: string; to: string; unsyncedSeconds: number; allocatable: Readings }[];
}

export interface SimulationSums {
  jobs: number;
  neverStarted: number;
  waits: Waits;
  gpuHours: number;
}

export interface SimulationResult extends SimulationSums {
  nodes: number;
  utilization: number | null;
  cpuUtilization: number | null;
  byQueue: (SimulationSums & { queue: string | null; queueNamespace: string | null })[];
  bySize: (SimulationSums & { gpus: number })[];
}

export interface Simulation extends PeriodReply, Record<"recorded" | "unchanged" | "simulated", SimulationResult> {
  reproduction: { message: string };
  notModelled: { code: string; message: string }[];
}

export interface Drift {
  scheduler: string;
  type: string;
  namespace: string;
  name: string;
  uid: string;
  node: string;
  since: string;
  message: string;
}
