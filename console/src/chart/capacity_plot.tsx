// The picture of a resource over time, with its axis of amounts.
import { scaleLinear } from "d3-scale";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Finding, Timeline } from "../api/types";
import { unitOf } from "../format/amounts";
import type { Span } from "../state/period";
import { AmountAxis } from "./axes";
import { drawCapacity, END_PIXELS } from "./draw_capacity";
import type { Size } from "./use_size";

const HEADROOM_PIXELS = 14;
const PIXELS_PER_AMOUNT = 45;

function useDark(): boolean {
  const [query] = useState(() => matchMedia("(prefers-color-scheme: dark)"));
  const [dark, setDark] = useState(query.matches);
  useEffect(() => {
    const read = () => setDark(query.matches);
    query.addEventListener("change", read);
    return () => query.removeEventListener("change", read);
  }, [query]);
  return dark;
}

interface PlotProps {
  timeline: Timeline;
  resource: string;
  findings: Finding[];
  span: Span;
  size: Size;
}

export function CapacityPlot({ timeline, resource, findings, span: { from, to }, size }: PlotProps) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const dark = useDark();
  const series = timeline.resources[resource];
  const { unit, scale } = useMemo(() => {
    const highest = Math.max(1, ...(series?.allocatable ?? []), ...(series?.wanted ?? []));
    const unit = unitOf(resource, highest);
    return { unit, scale: scaleLinear([0, Math.max(highest / unit.size, 1)], [size.height, HEADROOM_PIXELS]) };
  }, [series, resource, size]);

  useLayoutEffect(() => {
    if (!canvas.current) return;
    const x = scaleLinear([from, to], [0, size.width - END_PIXELS]);
    drawCapacity(canvas.current, {
      size,
      samples: timeline.samples,
      series,
      findings,
      x,
      y: (amount) => scale(amount / unit.size),
    });
  }, [timeline, series, findings, from, to, size, scale, unit, dark]);

  return (
    <>
      <AmountAxis scale={scale} count={Math.max(Math.floor(size.height / PIXELS_PER_AMOUNT), 2)} suffix={unit.suffix} />
      <canvas ref={canvas} role="img" aria-label={`Allocatable, requested and waiting ${resource} over the period`} />
    </>
  );
}
