// From the server's usage to what is charted and downloaded.
import type { Readings, Usage, UsageItem } from "../api/types";
import { type Bar, GROUP_COLOURS } from "../chart/stacked_bars";
import type { Cell } from "../format/csv";
import { parseLength } from "../format/time";

const GIB = 2 ** 30;
const BARS_MAX = 48;
const STEPS = ["1s", "5s", "15s", "1m", "5m", "15m", "30m", "1h", "3h", "6h", "12h", "1d", "1w", "4w", "52w"];

export interface Measure {
  unit: string;
  hours: (of: Readings) => number;
  peak: (of: Readings) => number;
}

const ofResource = (unit: string, resource: string, size: number): Measure => ({
  unit,
  hours: ({ hours }) => (hours[resource] ?? 0) / size,
  peak: ({ peak }) => (peak[resource] ?? 0) / size,
});

export const MEASURES = {
  gpu: { unit: "GPU-hours", hours: (of) => of.gpuHours, peak: (of) => of.peakMilliGpus / 1000 },
  cpu: ofResource("core-hours", "cpu", 1000),
  memory: ofResource("GiB-hours", "memory", GIB),
} satisfies Record<string, Measure>;

export function stepFor({ from, to }: Usage): string {
  const length = Date.parse(to ?? "") - Date.parse(from ?? "");
  return STEPS.find((step) => length / (parseLength(step) ?? 1) <= BARS_MAX) ?? "52w";
}

export function groupName({ group: { queueNamespace, ...group } }: UsageItem): string {
  const [value] = Object.values(group);
  return `${queueNamespace ? `${queueNamespace}/` : ""}${value ?? "(none)"}`;
}

/** `ranked` has the groups, the largest first. Those for which there is no colour are summed. */
export function barsOf({ steps, items }: Usage, ranked: string[], measure: Measure): { bars: Bar[]; groups: string[] } {
  const groups = ranked.length > GROUP_COLOURS ? [...ranked.slice(0, GROUP_COLOURS - 1), "(others)"] : ranked;
  const bars = new Map(
    steps.map(({ from, to, unsyncedSeconds }) => [
      from,
      { from: Date.parse(from), to: Date.parse(to), values: groups.map(() => 0), unsynced: unsyncedSeconds > 0 },
    ]),
  );
  for (const item of items) {
    const values = bars.get(item.from)?.values;
    const place = groups.indexOf(groupName(item));
    // A group may have begun since the ranking.
    const index = place < 0 && groups !== ranked ? groups.length - 1 : place;
    if (values && index >= 0) values[index] = (values[index] ?? 0) + measure.hours(item);
  }
  return { bars: [...bars.values()], groups };
}

export function csvOf({ items, steps }: Usage, by: string): Cell[][] {
  const unsynced = new Map(steps.map((step) => [step.from, step.unsyncedSeconds]));
  const { gpu, cpu, memory } = MEASURES;
  return [
    [
      by,
      ..."from to gpu_hours peak_gpus core_hours gib_hours started wait_p50 wait_p95 wait_max unsynced_seconds".split(
        " ",
      ),
    ],
    ...items.map((item) => {
      const { from, to, waits } = item;
      const hours = [gpu.hours(item), gpu.peak(item), cpu.hours(item), memory.hours(item)];
      return [
        groupName(item),
        from,
        to,
        ...hours,
        waits.count,
        waits.p50,
        waits.p95,
        waits.max,
        unsynced.get(from) ?? 0,
      ];
    }),
  ];
}
