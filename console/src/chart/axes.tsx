// The labels and grid lines around a plot.
import { type ScaleLinear, scaleUtc } from "d3-scale";
import { numberText } from "../format/amounts";
import { tickText } from "../format/time";
import type { Span } from "../state/period";

const PIXELS_PER_TIME = 120;
const LABEL_HALF_WIDTH = 24;

export function TimeAxis({ span, width }: { span: Span; width: number }) {
  const scale = scaleUtc([span.from, span.to], [0, width]);
  const ticks = scale.ticks(Math.max(width / PIXELS_PER_TIME, 2));
  return (
    <div class="time-axis" aria-hidden>
      {ticks
        .filter((time) => scale(time) < width - LABEL_HALF_WIDTH)
        .map((time) => (
          <span key={time.getTime()} style={{ left: `${scale(time)}px` }}>
            {tickText(time)}
          </span>
        ))}
    </div>
  );
}

/** `scale` gives the pixels from the plot's top. */
export const AmountAxis = ({
  scale,
  count,
  suffix = "",
}: {
  scale: ScaleLinear<number, number>;
  count: number;
  suffix?: string;
}) => (
  <div class="amount-axis" aria-hidden>
    {scale.ticks(count).map((value) => (
      <div key={value} style={{ top: `${scale(value)}px` }}>
        <span>{value >= 100_000 ? `${numberText(value / 1000)}k` : numberText(value) + (value > 0 ? suffix : "")}</span>
      </div>
    ))}
  </div>
);
