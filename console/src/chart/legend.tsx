// The chart's key, with the figures at the point or under the pointer.
import type { Timeline } from "../api/types";
import { amountText } from "../format/amounts";
import { dateAndClock, millisOf } from "../format/time";

interface LegendProps {
  timeline: Timeline;
  resource: string;
  time: number | undefined;
  hasFindings: boolean;
}

export function Legend({ timeline: { samples, resources }, resource, time, hasFindings }: LegendProps) {
  const step =
    time === undefined
      ? undefined
      : Math.max(
          samples.time.findLastIndex((start) => (millisOf(start) ?? 0) <= time),
          0,
        );
  const entry = (name: "allocatable" | "requested" | "waiting") => (
    <li class={name}>
      {name} {step !== undefined && <b>{amountText(resource, resources[resource]?.[name][step])}</b>}
    </li>
  );
  return (
    <ul class="legend">
      {entry("allocatable")}
      {entry("requested")}
      {entry("waiting")}
      {hasFindings && <li class="finding">findings</li>}
      {samples.unsyncedSeconds.some(Boolean) && <li class="gap">not synced</li>}
      <li class="hint">
        {time === undefined
          ? "Click or drag the marker to choose a point. Drag to zoom, or the axis to pan."
          : `Highest in the step at ${dateAndClock(time)}`}
      </li>
    </ul>
  );
}
