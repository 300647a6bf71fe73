// Takes a point in any form that the console or the command line prints.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type ApiError, get } from "../api/client";
import type { Moment } from "../api/types";
import { parsePoint } from "../format/time";
import { sentenceOf } from "../parts/panel";
import { change } from "../state/place";
import { useScope } from "../state/scope";

export const goLive = () => change({ at: undefined, from: undefined, to: undefined });

export function GoTo() {
  const { cluster, at, pointTime, logEnd } = useScope();
  const [text, setText] = useState("");
  const [said, setSaid] = useState<string>();
  // A late answer must not undo a later choice of point or cluster.
  const lookup = useRef<AbortController>();
  useLayoutEffect(() => () => lookup.current?.abort(), [at]);

  async function go(signal: AbortSignal) {
    const typed = text.trim();
    if (/^(now|live|)$/i.test(typed)) goLive();
    else {
      const point = parsePoint(typed, pointTime ?? logEnd);
      setSaid("Looking…");
      const { seq } = await get<Moment>("cluster", { cluster, at: point ?? typed }, signal);
      // A link must go on meaning the same moment, which "-2h" would not.
      change({ at: point ?? String(seq) });
    }
    setText("");
    setSaid(undefined);
  }

  function submit(event: Event) {
    event.preventDefault();
    lookup.current?.abort();
    const mine = (lookup.current = new AbortController());
    go(mine.signal).catch((error: unknown) => {
      if (lookup.current === mine) setSaid(mine.signal.aborted ? undefined : sentenceOf((error as ApiError).message));
    });
  }

  return (
    <form id="go-to" onSubmit={submit}>
      <input
        aria-label="Go to a point"
        placeholder="Go to 10:30, -2h or a seq"
        autocomplete="off"
        value={text}
        onInput={(event) => {
          setText(event.currentTarget.value);
          setSaid(undefined);
        }}
      />
      <button>Go</button>
      {said && <p role="alert">{said}</p>}
    </form>
  );
}
