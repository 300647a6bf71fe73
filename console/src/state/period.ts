// From the URL's `last`, or `from` and `to`, to a period that has the point in it.
import { isoOf, millisOf, parseLength } from "../format/time";
import type { Place } from "./place";

export const DEFAULT_LAST = "24h";
export const WHOLE_LOG = "all";
const SHORTEST_MILLIS = 2000;

/** In milliseconds since 1970. */
export interface Span {
  from: number;
  to: number;
}

/** Without `from` it begins with the log, and without `to` it grows with it. */
export interface Period extends Partial<Span> {
  /** Stays the same while the period slides with the log. */
  key: string;
}

const fixed = (from: number | undefined, to: number | undefined): Period => ({
  from,
  to,
  key: `${from ?? ""}-${to ?? ""}`,
});

function askedPeriod(place: Place, logEnd: number): Period {
  const [from, to] = [millisOf(place.from), millisOf(place.to)];
  if (from !== undefined || to !== undefined) return fixed(from, to);
  const last = place.last ?? DEFAULT_LAST;
  const length = parseLength(last);
  return { from: length === undefined ? undefined : Math.max(logEnd - length, 0), key: last };
}

export function periodOf(place: Place, logEnd: number, point: number | undefined): Period {
  const asked = askedPeriod(place, logEnd);
  if (point === undefined || (point >= (asked.from ?? 0) && point <= (asked.to ?? Infinity))) return asked;
  if (asked.from === undefined) return fixed(undefined, undefined);
  const half = Math.round(((asked.to ?? logEnd) - asked.from) / 2);
  const middle = Math.min(point, logEnd);
  return fixed(Math.max(middle - half, 0), middle + half < logEnd ? middle + half : undefined);
}

export const periodParameters = ({ from, to }: Period) => ({
  from: from === undefined ? "0" : isoOf(from),
  to: to === undefined ? undefined : isoOf(to),
  clamp: true,
});

/** The changes of the URL that show `wanted`, as far as the log has it. The point comes along if it would be left out. */
export function showing(wanted: Span, log: Span, point: number | undefined): Place {
  const length = Math.round(Math.max(wanted.to - wanted.from, SHORTEST_MILLIS));
  const to = Math.round(Math.min(Math.max(wanted.from, log.from) + length, log.to));
  const from = to - length;
  const outside = point !== undefined && (point < from || point > to);
  const at = outside ? { at: isoOf(Math.min(Math.max(point, from + 1), to)) } : {};
  if (to < log.to) return { last: undefined, from: isoOf(from), to: isoOf(to), ...at };
  const last = from <= log.from ? WHOLE_LOG : `${Math.ceil(length / 1000)}s`;
  return { last, from: undefined, to: undefined, ...at };
}

export const zoomed = ({ from, to }: Span, factor: number, around: number): Span => ({
  from: around - (around - from) * factor,
  to: around + (to - around) * factor,
});

export const shifted = ({ from, to }: Span, millis: number): Span => ({ from: from + millis, to: to + millis });
