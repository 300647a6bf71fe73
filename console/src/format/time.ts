// Times and lengths of time as text. The console shows UTC, as Kubernetes and the command line do.

const UNITS = { w: 604_800, d: 86_400, h: 3600, m: 60, s: 1 };

/** Undefined for anything but an RFC 3339 time, so also for a seq. */
export function millisOf(text: string | null | undefined): number | undefined {
  const millis = text && /^\d{4}-\d\d-\d\dT/.test(text) ? Date.parse(text) : NaN;
  return Number.isNaN(millis) ? undefined : millis;
}

export const isoOf = (millis: number) => new Date(millis).toISOString().replace(".000Z", "Z");

const fullIso = (time: number | string) => new Date(time).toISOString();
export const dateOf = (time: number | string) => fullIso(time).slice(0, 10);
export const clockOf = (time: number | string) => fullIso(time).slice(11, 19);
export const dateAndClock = (time: number | string) => `${dateOf(time)} ${clockOf(time)}`;

/** As short as an axis allows: the date at midnight, and else the clock without zeros at its end. */
export function tickText(time: Date): string {
  const clock = time
    .toISOString()
    .slice(11, 23)
    .replace(/(:00)?\.000$/, "");
  return clock === "00:00" ? dateOf(time.getTime()) : clock;
}

/** "45s", "3m 12s" or "2d 4h". */
export function lengthText(seconds: number | null): string {
  if (seconds === null) return "–";
  let rest = Math.max(Math.round(seconds), 0);
  const parts: string[] = [];
  for (const [unit, size] of Object.entries(UNITS).slice(1)) {
    if (rest >= size || parts.length > 0) parts.push(rest >= size ? `${Math.floor(rest / size)}${unit}` : "");
    rest %= size;
  }
  return parts.slice(0, 2).join(" ").trim() || "0s";
}

/** The milliseconds in "90s" or "7d". */
export function parseLength(text: string): number | undefined {
  const [, count, unit] = /^([1-9]\d{0,8})([wdhms])$/.exec(text) ?? [];
  return unit ? Number(count) * UNITS[unit as keyof typeof UNITS] * 1000 : undefined;
}

/**
 * What someone typed or pasted, as a seq or an RFC 3339 time. It takes every form that the console prints. A clock
 * alone is on the day of `near`. Undefined leaves the text to the server, which knows "-2h".
 */
export function parsePoint(text: string, near: number): string | undefined {
  const seq = /(?:^|seq\s*)(\d[\d,]*)$/i.exec(text)?.[1];
  if (seq) return seq.replaceAll(",", "");
  const form = /^(\d{4}-\d\d-\d\d)?[\sT]*(?:(\d?\d:\d\d)(:\d\d(?:\.\d+)?)?)?\s*(?:UTC|Z|([+-]\d\d:\d\d))?$/i;
  const [, date, minute, second = ":00", zone = "Z"] = form.exec(text) ?? [];
  if (!date && !minute) return undefined;
  return `${date ?? dateOf(near)}T${(minute ?? "00:00").padStart(5, "0")}${second}${zone}`;
}
