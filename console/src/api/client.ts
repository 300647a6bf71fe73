// Requests to the server that the console came from.
import { storedToken } from "./token";

/** Those that are undefined or empty are left out. A list repeats its parameter. */
export type Parameters = Readonly<Record<string, string | number | boolean | string[] | undefined>>;

export class ApiError extends Error {
  /** `status` is 0 if there was no answer. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  get mayPass() {
    return this.status === 0 || this.status >= 500;
  }
}

export function queryText(parameters: Parameters): string {
  const pairs = Object.entries(parameters).flatMap(([name, value]) =>
    value === undefined || value === "" ? [] : [value].flat().map((one) => [name, String(one)]),
  );
  // A colon needs no escape here, and times are easier to read with it.
  return new URLSearchParams(pairs).toString().replaceAll("%3A", ":");
}

/** Rejects only with an ApiError. */
export async function get<Reply>(route: string, parameters: Parameters, signal?: AbortSignal): Promise<Reply> {
  const token = storedToken();
  const headers: HeadersInit = token ? { Authorization: `Bearer ${token}` } : {};
  const unanswered = () => Promise.reject(new ApiError(0, "The server does not answer."));
  const reply = await fetch(`v1/${route}?${queryText(parameters)}`, { headers, signal, cache: "no-store" }).catch(
    unanswered,
  );
  if (reply.ok) return reply.json().catch(unanswered) as Promise<Reply>;
  const body = (await reply.json().catch(() => null)) as { error?: { message: string } } | null;
  throw new ApiError(reply.status, body?.error?.message ?? `The server answered ${reply.status}.`);
}
