// Sums by step and group, as stacked bars.
import { scaleLinear } from "d3-scale";
import { useRef } from "preact/hooks";
import { numberText } from "../format/amounts";
import { dateAndClock } from "../format/time";
import type { Span } from "../state/period";
import { AmountAxis, TimeAxis } from "./axes";
import { useSize } from "./use_size";

export interface Bar extends Span {
  /** In the order of the groups. */
  values: number[];
  unsynced: boolean;
}

/** There are colours for this many groups, of which the last is grey. */
export const GROUP_COLOURS = 9;

export function StackedBars({ bars, groups, unit }: { bars: Bar[]; groups: string[]; unit: string }) {
  const plot = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(plot);
  const span = { from: bars[0]?.from ?? 0, to: bars.at(-1)?.to ?? 1 };
  const x = scaleLinear([span.from, span.to], [0, width]);
  const highest = Math.max(...bars.map(({ values }) => values.reduce((sum, value) => sum + value, 0)));
  const y = scaleLinear([0, highest > 0 ? highest : 1], [height, 8]).nice(4);
  return (
    <>
      <div class="chart bars">
        <div class="plot" ref={plot} role="img" aria-label={`${unit} in each step. The CSV file has the figures.`}>
          <AmountAxis scale={y} count={4} />
          {bars.map(({ from, to, values, unsynced }, step) => (
            <div
              key={step}
              class={`bar ${unsynced ? "gap" : ""}`}
              style={{ left: x(from), width: Math.max(x(to) - x(from) - 2, 1) }}
            >
              {values.map((value, index) => (
                <div
                  key={index}
                  class={`group-${index}`}
                  style={{ height: height - y(value) }}
                  title={`${groups[index] ?? ""}: ${numberText(value)} ${unit} from ${dateAndClock(from)}`}
                />
              ))}
            </div>
          ))}
        </div>
        <TimeAxis span={span} width={width} />
      </div>
      <ul class="legend">
        {groups.map((group, index) => (
          <li key={index} class={`group-${index}`}>
            {group}
          </li>
        ))}
        {bars.some(({ unsynced }) => unsynced) && <li class="gap">not synced</li>}
      </ul>
    </>
  );
}
