// Keeps one reply up to date, and says when it is not.
import { useEffect, useRef, useState } from "preact/hooks";
import { type ApiError, get, type Parameters } from "./client";

const PATIENCE_MILLIS = 40_000;
const RETRY_MILLIS = 2000;
const REST_MILLIS_MAX = 4000;
const BEHIND_AFTER_MILLIS = 5000;

export interface Request {
  route: string;
  parameters: Parameters;
  /** Names the question. A reply to another key is the answer to another question. */
  key: string;
  /** When it changes, the same question is asked again. */
  version: string;
  /** It is not asked yet, and counts as loading. */
  held?: boolean;
  patienceMillis?: number;
}

export interface Loaded<Reply> {
  /** While `loading`, it answers the question before. */
  data?: Reply;
  error?: ApiError;
  loading: boolean;
  /** It has been known for some seconds that there is a newer answer. */
  behind: boolean;
  receivedAt?: number;
}

interface Outcome<Reply> extends Omit<Loaded<Reply>, "loading"> {
  key?: string;
}

/** Asks until it is stopped: one request at a time, again after a failure that may pass, and again when woken. */
function follow<Reply>(latest: () => Request, report: (change: (old: Outcome<Reply>) => Outcome<Reply>) => void) {
  const { key } = latest();
  let asking: AbortController | undefined;
  let [stopped, resting, due] = [false, false, false];
  let restTimer: number | undefined;
  let behindTimer: number | undefined;

  function rest(millis: number) {
    resting = true;
    restTimer = setTimeout(() => {
      resting = false;
      if (due) void ask();
    }, millis);
  }

  function watchLag() {
    behindTimer ??= setTimeout(() => report((old) => ({ ...old, behind: true })), BEHIND_AFTER_MILLIS);
  }

  async function ask() {
    const { route, parameters, patienceMillis = PATIENCE_MILLIS } = latest();
    const began = Date.now();
    const controller = (asking = new AbortController());
    const deadline = setTimeout(() => controller.abort(), patienceMillis);
    due = false;
    const result = await get<Reply>(route, parameters, controller.signal).then(
      (data) => ({ data, error: undefined }),
      (error: unknown) => ({ data: undefined, error: error as ApiError }),
    );
    clearTimeout(deadline);
    asking = undefined;
    if (stopped) return;
    clearTimeout(behindTimer);
    behindTimer = undefined;
    const { data, error } = result;
    if (error) {
      report((old) => ({ ...(old.key === key && error.mayPass ? old : {}), key, error, behind: false }));
      due ||= error.mayPass;
      rest(RETRY_MILLIS);
    } else {
      report(() => ({ key, data, behind: false, receivedAt: Date.now() }));
      if (due as boolean) watchLag();
      // A costly question must not keep the server busy.
      rest(Math.min(5 * (Date.now() - began), REST_MILLIS_MAX));
    }
  }

  void ask();
  return {
    wake() {
      due = true;
      watchLag();
      if (!asking && !resting) void ask();
    },
    stop() {
      stopped = true;
      asking?.abort();
      clearTimeout(restTimer);
      clearTimeout(behindTimer);
    },
  };
}

export function useRequest<Reply>(request: Request): Loaded<Reply> {
  const { key, version, held = false } = request;
  const [outcome, setOutcome] = useState<Outcome<Reply>>({ behind: false });
  const latest = useRef(request);
  latest.current = request;
  const follower = useRef<ReturnType<typeof follow>>();

  // This comes first, so that a new question is not asked twice.
  useEffect(() => follower.current?.wake(), [version]);
  useEffect(() => {
    if (held) return;
    const started = (follower.current = follow<Reply>(() => latest.current, setOutcome));
    return () => {
      started.stop();
      follower.current = undefined;
    };
  }, [key, held]);

  const loading = held || outcome.key !== key;
  return { ...outcome, loading, error: loading ? undefined : outcome.error };
}
