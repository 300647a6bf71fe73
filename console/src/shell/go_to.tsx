// Takes a point in any form that the console or the command line prints.
import { useState } from "preact/hooks";
import { type ApiError, get } from "../api/client";
import type { Moment } from "../api/types";
import { parsePoint } from "../format/time";
import { sentenceOf } from "../parts/panel";
import { change } from "../state/place";
import { useScope } from "../state/scope";

export const goLive = () => change({ at: undefined, from: undefined, to: undefined });

export function GoTo() {
  const { cluster, pointTime, logEnd } = useScope();
  const [text, setText] = useState("");
  const [said, setSaid] = useState<string>();

  async function go() {
    const typed = text.trim();
    if (/^(now|live|)$/i.test(typed)) goLive();
    else {
      const point = parsePoint(typed, pointTime ?? logEnd);
      setSaid("Looking…");
      const { seq } = await get<Moment>("cluster", { cluster, at: point ?? typed });
      // A link must go on meaning the same moment, which "-2h" would not.
      change({ at: point ?? String(seq) });
    }
    setText("");
    setSaid(undefined);
  }

  function submit(event: Event) {
    event.preventDefault();
    go().catch((error: unknown) => setSaid(sentenceOf((error as ApiError).message)));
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
