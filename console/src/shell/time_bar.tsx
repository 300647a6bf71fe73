// Says which point is shown and how far it can be trusted, and changes it and the period.
import { useState } from "preact/hooks";
import { dateAndClock, lengthText, parseLength } from "../format/time";
import type { Tone } from "../parts/badge";
import { type Choice, Options } from "../parts/filters";
import { DEFAULT_LAST, WHOLE_LOG } from "../state/period";
import { change, hrefOf } from "../state/place";
import { type Scope, useScope } from "../state/scope";
import { goLive, GoTo } from "./go_to";

const PERIODS = ["15m", "1h", "6h", "24h", "7d", "30d"];

function stateOf({ at, moment }: Scope, silent: boolean): [string, Tone] {
  if (silent) return ["No answer", "bad"];
  if (moment.loading) return ["Loading", "plain"];
  if (!moment.data) return ["Not loaded", "bad"];
  if (!moment.data.synced) return ["Not synced", "warn"];
  return at ? ["Past", "busy"] : ["Live", "good"];
}

function momentText({ at, head, moment: { data, loading }, pointTime }: Scope): string {
  if (head.seq === 0) return "No events yet";
  if (loading || !data) return at && /^\d+$/.test(at) ? `seq ${at}` : pointTime ? `${dateAndClock(pointTime)} UTC` : "";
  if (data.seq === 0) return "Before the log begins";
  return `${data.time && pointTime ? `${dateAndClock(pointTime)} UTC · ` : ""}seq ${data.seq}`;
}

function PeriodChoice() {
  const { place } = useScope();
  const chosen = (place.from ?? place.to) ? "" : (place.last ?? DEFAULT_LAST);
  const choices: Choice[] = [...PERIODS.map((last) => [last, `Last ${last}`] as const), [WHOLE_LOG, "Whole log"]];
  if (chosen !== WHOLE_LOG && !PERIODS.includes(chosen)) {
    const length = parseLength(chosen);
    choices.unshift([chosen, length ? `Last ${lengthText(length / 1000)}` : "Zoomed"]);
  }
  return (
    <select
      id="period"
      aria-label="Period"
      value={chosen}
      onChange={(event) => change({ last: event.currentTarget.value, from: undefined, to: undefined })}
    >
      <Options choices={choices} />
    </select>
  );
}

function CopyLink() {
  const { place, at, head, resource } = useScope();
  const [copied, setCopied] = useState(false);
  async function copy() {
    const link = location.origin + hrefOf({ ...place, at: at ?? String(head.seq), resource });
    try {
      await navigator.clipboard.writeText(link);
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    } catch {
      // Only secure pages have a clipboard.
      prompt("The link to this point:", link);
    }
  }
  return (
    <button id="copy" type="button" onClick={() => void copy()}>
      {copied ? "Copied" : "Copy link"}
    </button>
  );
}

export function TimeBar({ silent }: { silent: boolean }) {
  const scope = useScope();
  const [state, tone] = stateOf(scope, silent);
  return (
    <div id="time-bar" role="region" aria-label="Time">
      <p>
        <span id="state" class={`badge dotted ${tone}`} role="status">
          {state}
        </span>
        <span id="moment">{momentText(scope)}</span>
      </p>
      <GoTo />
      <PeriodChoice />
      <button id="live" type="button" onClick={scope.at ? goLive : () => change({ at: String(scope.head.seq) })}>
        {scope.at ? "Go live" : "Pause"}
      </button>
      <CopyLink />
    </div>
  );
}
