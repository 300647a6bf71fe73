// The chart at the top of every page, with the buttons that zoom and pan it.
import { useRef } from "preact/hooks";
import type { Finding, Found } from "../api/types";
import { dateAndClock, millisOf } from "../format/time";
import { Options } from "../parts/filters";
import { Empty, Panel } from "../parts/panel";
import { shifted, showing, type Span, zoomed } from "../state/period";
import { change } from "../state/place";
import { usePeriod, useScope } from "../state/scope";
import { TimeChart } from "./time_chart";

const MARKS_MAX = 500;
const NO_FINDINGS: Finding[] = [];

/** The period that is shown, or that is on its way, and as much as is known of the log's own. */
function useSpans(): { span: Span | undefined; log: Span } {
  const { timeline, period, logEnd } = useScope();
  const logStart = useRef(0);
  const [from, to] = [millisOf(timeline.data?.from), millisOf(timeline.data?.to)];
  if (from === undefined || to === undefined) return { span: undefined, log: { from: 0, to: logEnd } };
  if (!timeline.loading && from > (period.from ?? 0)) logStart.current = from;
  const span = timeline.loading
    ? { from: Math.max(period.from ?? 0, logStart.current) || from, to: period.to ?? logEnd }
    : { from, to: period.to === undefined || period.to > to ? to + 1 : to };
  return {
    span: { from: Math.min(span.from, span.to - 1), to: span.to },
    log: { from: logStart.current, to: period.to === undefined ? span.to : logEnd },
  };
}

export function TimePanel({ node }: { node: string | undefined }) {
  const { timeline, resource, head, place, pointTime } = useScope();
  const { span, log } = useSpans();
  const marks = usePeriod<Found<Finding>>("search/findings", { node, limit: MARKS_MAX }, timeline.loading);
  // Those of the page before must not outlast its chart.
  const found = marks.loading && !timeline.loading ? undefined : marks.data;
  // Marks for only some would mislead.
  const findings = found && found.total <= MARKS_MAX ? found.items : NO_FINDINGS;

  const point = place.at ? pointTime : undefined;
  const show = (wanted: Span) => change(showing(wanted, log, point));
  const button = (label: string, sign: string, wanted: (from: Span) => Span, spent: boolean) => (
    <button
      type="button"
      class="square"
      aria-label={label}
      title={label}
      disabled={!span || spent}
      onClick={() => span && show(wanted(span))}
    >
      {sign}
    </button>
  );
  const [atStart, atEnd] = [(span?.from ?? 0) <= log.from, (span?.to ?? 0) >= log.to];
  const resources = Object.keys({ ...head.allocatable, ...timeline.data?.resources, [resource]: 0 }).sort();
  const tools = (
    <>
      <select
        id="resource"
        aria-label="Resource"
        value={resource}
        onChange={(event) => change({ resource: event.currentTarget.value })}
      >
        <Options choices={resources} />
      </select>
      <span class="joined">
        {button("Earlier", "‹", (from) => shifted(from, (from.from - from.to) / 2), atStart)}
        {button("Zoom out", "−", (from) => zoomed(from, 2, (from.from + from.to) / 2), atStart && atEnd)}
        {button("Zoom in", "+", (from) => zoomed(from, 0.5, point ?? from.to), false)}
        {button("Later", "›", (from) => shifted(from, (from.to - from.from) / 2), atEnd)}
      </span>
    </>
  );
  return (
    <Panel
      id="capacity"
      title={node ? "This node's capacity" : "Capacity"}
      note={span && `${dateAndClock(span.from)} to ${dateAndClock(span.to)} UTC`}
      tools={tools}
      of={timeline}
    >
      {(data) =>
        span ? (
          <TimeChart timeline={data} findings={findings} span={span} show={show} />
        ) : (
          <Empty>Nothing has happened in this period.</Empty>
        )
      }
    </Panel>
  );
}
