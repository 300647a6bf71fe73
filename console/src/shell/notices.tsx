// What must be known before anything on the page is believed.
import { dateAndClock } from "../format/time";
import { ChangeLink, TimeLink } from "../parts/links";
import { sentenceOf } from "../parts/panel";
import type { Head } from "../state/head";
import { useScope } from "../state/scope";

const GAPS_NAMED = 6;

function gapsText(gaps: string[]): string {
  const more = gaps.length > GAPS_NAMED ? ` and ${gaps.length - GAPS_NAMED} more` : "";
  return gaps.length > 0 ? `Not current: ${gaps.slice(0, GAPS_NAMED).join(", ")}${more}.` : "";
}

export function Notices({ head }: { head: Head }) {
  const { moment, timeline, head: totals } = useScope();
  const { data, error } = moment;
  return (
    <div id="notices" role="status">
      {head.silent && (
        <p class="notice bad">
          <b>{sentenceOf(head.error?.message ?? "The server does not answer.")}</b> What is shown is from{" "}
          {dateAndClock(head.receivedAt ?? 0)} UTC or earlier. The console keeps trying.
        </p>
      )}
      {error && !head.silent && (
        <p class="notice bad">
          {sentenceOf(error.message)}{" "}
          <ChangeLink to={{ at: undefined, from: undefined, to: undefined }}>Go live</ChangeLink>
        </p>
      )}
      {totals.seq === 0 && (
        <p class="notice">
          This cluster has no events yet. Serve with <code>--kubeconfig</code>, or send some with{" "}
          <code>reckon ingest</code>.
        </p>
      )}
      {data?.seq === 0 && totals.seq > 0 && !timeline.loading && (
        <p class="notice warn">
          This point is before the log, which begins at <TimeLink time={timeline.data?.from ?? null} /> UTC.
        </p>
      )}
      {data && !data.synced && (
        <p class="notice warn">
          <b>Not synced.</b> This may not be how the cluster stood.{" "}
          {data.currentAsOf && `Changes after ${dateAndClock(data.currentAsOf)} UTC may be missing.`}{" "}
          {gapsText(data.gaps)}
        </p>
      )}
      {data?.synced && data.gaps.length > 0 && (
        <p class="notice">Explanations may lack something. {gapsText(data.gaps)}</p>
      )}
      {data?.partial && (
        <p class="notice warn">Only some namespaces are watched, so nodes may be fuller than they look.</p>
      )}
    </div>
  );
}
