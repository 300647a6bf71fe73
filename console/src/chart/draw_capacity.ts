// Paints a resource's series on a canvas.
import type { Finding, Series, Timeline } from "../api/types";
import type { Size } from "./use_size";

/** The last sample is an instant, so it gets this much room after the period. */
export const END_PIXELS = 8;
const MARK_PIXELS = 3;

export interface Drawing {
  size: Size;
  samples: Timeline["samples"];
  series: Series | undefined;
  findings: Finding[];
  x: (millis: number) => number;
  y: (amount: number) => number;
}

export function drawCapacity(canvas: HTMLCanvasElement, { size, samples, series, findings, x, y }: Drawing) {
  canvas.width = Math.round(size.width * devicePixelRatio);
  canvas.height = Math.round(size.height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const colour = (name: string) => style.getPropertyValue(`--${name}`);

  const lefts = samples.time.map((time) => Math.round(x(time ? Date.parse(time) : 0)));
  const end = (lefts.at(-1) ?? 0) + END_PIXELS;
  // A step is at least a pixel wide, so that a narrow chart loses no peak.
  const steps = lefts.map((left, index) => ({ left, width: Math.max((lefts[index + 1] ?? end) - left, 1) }));

  function fill(name: string, amounts: number[]) {
    if (!pen) return;
    pen.fillStyle = colour(name);
    steps.forEach(({ left, width }, index) => {
      const amount = amounts[index] ?? 0;
      if (amount > 0) pen.fillRect(left, Math.min(y(amount), size.height - 1), width, size.height);
    });
  }

  if (series) {
    fill("chart-waiting", series.wanted);
    fill("chart-requested", series.requested);
    pen.beginPath();
    steps.forEach(({ left, width }, index) => {
      const top = Math.min(y(series.allocatable[index] ?? 0), size.height - 1);
      pen.lineTo(left, top);
      pen.lineTo(left + width, top);
    });
    pen.strokeStyle = colour("text");
    pen.lineWidth = 1.5;
    pen.stroke();
  }

  pen.fillStyle = colour("chart-gap");
  pen.beginPath();
  steps.forEach(({ left, width }, index) => {
    if (samples.unsyncedSeconds[index] || !samples.synced[index]) pen.rect(left, 0, width, size.height);
  });
  pen.fill();

  for (const { severity, since, until } of findings) {
    const left = x(Date.parse(since));
    pen.fillStyle = colour(severity === "error" ? "chart-error" : "chart-warning");
    const width = Math.max((until ? x(Date.parse(until)) : end) - left, MARK_PIXELS);
    pen.fillRect(left, severity === "error" ? 0 : MARK_PIXELS + 1, width, MARK_PIXELS);
  }
}
