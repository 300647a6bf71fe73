// Capacity over the period, on which the point and the period are chosen.
import { useRef } from "preact/hooks";
import type { Finding, Timeline } from "../api/types";
import { dateAndClock } from "../format/time";
import { shifted, type Span, zoomed } from "../state/period";
import { useScope } from "../state/scope";
import { TimeAxis } from "./axes";
import { CapacityPlot } from "./capacity_plot";
import { END_PIXELS } from "./draw_capacity";
import { Legend } from "./legend";
import { type Drag, useGestures } from "./use_gestures";
import { usePointPreview } from "./use_point_preview";
import { useSize } from "./use_size";

/** How far each key moves the point, as a share of the period. */
const KEY_MOVES: Partial<Record<string, number>> = {
  ArrowLeft: -0.005,
  ArrowDown: -0.005,
  ArrowRight: 0.005,
  ArrowUp: 0.005,
  PageDown: -0.1,
  PageUp: 0.1,
  Home: -1,
  End: 1,
};
const KEY_ZOOMS: Partial<Record<string, number>> = { "+": 0.5, "=": 0.5, "-": 2 };

interface ChartProps {
  timeline: Timeline;
  findings: Finding[];
  span: Span;
  show: (span: Span) => void;
}

export function TimeChart({ timeline, findings, span, show }: ChartProps) {
  const { at, pointTime, resource } = useScope();
  const plot = useRef<HTMLDivElement>(null);
  const size = useSize(plot);
  const preview = usePointPreview();

  const length = span.to - span.from;
  // The period's start is rounded down, and may be before the log.
  const timeAt = (share: number) => Math.min(Math.max(Math.round(span.from + share * length), span.from + 1), span.to);
  const draggedTo = ({ kind, from, to }: Drag): Span =>
    kind === "pan"
      ? shifted(span, 0.999 * (from - to) * length)
      : { from: timeAt(Math.min(from, to)), to: timeAt(Math.max(from, to)) };
  const { handlers, drag, hover } = useGestures({
    movePoint: (share) => preview.move(timeAt(share), true),
    choosePoint: (share) => preview.drop(timeAt(share)),
    finish: (done) => show(draggedTo(done)),
  });

  const point = preview.time ?? (at ? (pointTime ?? span.from) : span.to);
  const share = Math.min(Math.max((point - span.from) / length, 0), 1);
  function onKeyDown(event: KeyboardEvent) {
    const [move, zoom] = [KEY_MOVES[event.key], KEY_ZOOMS[event.key]];
    if (event.altKey || event.ctrlKey || event.metaKey || !(move ?? zoom)) return;
    event.preventDefault();
    if (move) preview.move(timeAt(share + move), false);
    if (zoom) show(zoomed(span, zoom, timeAt(share)));
  }

  const shown = drag?.kind === "pan" ? draggedTo(drag) : span;
  const width = size.width - END_PIXELS;
  const cursorAt = drag?.kind === "pan" ? share + drag.to - drag.from : share;
  const pointText = at || preview.time ? dateAndClock(point) : "Live";
  return (
    <>
      <div class={`chart ${preview.time === undefined ? "" : "moving"}`} {...handlers}>
        <div class="plot" ref={plot}>
          <CapacityPlot timeline={timeline} resource={resource} findings={findings} span={shown} size={size} />
          {drag?.kind === "select" && (
            <div
              class="selection"
              style={{ left: Math.min(drag.from, drag.to) * width, width: Math.abs(drag.to - drag.from) * width }}
            />
          )}
          {hover !== undefined && <div class="hairline" style={{ left: hover * width }} />}
          <div
            id="cursor"
            class={`cursor ${cursorAt < 0.12 ? "at-start" : cursorAt > 0.88 ? "at-end" : ""}`}
            style={{ transform: `translateX(${Math.min(Math.max(cursorAt, 0), 1) * width}px)` }}
            role="slider"
            tabIndex={0}
            aria-label="Point in time"
            aria-valuemin={0}
            aria-valuemax={100}
            aria-valuenow={Math.round(100 * share)}
            aria-valuetext={pointText}
            onKeyDown={onKeyDown}
          >
            <span>{pointText}</span>
          </div>
        </div>
        <TimeAxis span={shown} width={width} />
      </div>
      <Legend
        timeline={timeline}
        resource={resource}
        hasFindings={findings.length > 0}
        time={preview.time ?? (hover === undefined ? undefined : timeAt(hover))}
      />
    </>
  );
}
