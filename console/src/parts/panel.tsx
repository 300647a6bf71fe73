// A titled box for one reply, which says when that is loading, out of date or missing.
import type { ComponentChildren } from "preact";
import type { PeriodReply } from "../api/types";
import type { Loaded } from "../api/use_request";
import { clockOf, lengthText } from "../format/time";

interface PanelProps<Reply> {
  id: string;
  title: ComponentChildren;
  note?: ComponentChildren;
  tools?: ComponentChildren;
  /** Shown whatever becomes of the reply. */
  filters?: ComponentChildren;
  of: Loaded<Reply>;
  children: (reply: Reply) => ComponentChildren;
}

export const sentenceOf = (message: string) => message.charAt(0).toUpperCase() + message.slice(1).replace(/\.?$/, ".");

export function Panel<Reply>({ id, title, note, tools, filters, of, children }: PanelProps<Reply>) {
  const { data, error, loading, behind, receivedAt } = of;
  const outdated = !loading && (behind || error) && receivedAt !== undefined;
  return (
    <section
      id={id}
      class={`panel ${loading || outdated ? "stale" : ""}`}
      aria-busy={loading}
      aria-labelledby={`${id}-title`}
    >
      <header>
        <h2 id={`${id}-title`}>{title}</h2>
        {(note || note === 0) && <span class="note">{note}</span>}
        {loading && <span class="mark">Loading…</span>}
        {outdated && <span class="mark warn">Not updated since {clockOf(receivedAt)}</span>}
        {tools && <div class="tools">{tools}</div>}
      </header>
      {filters}
      {error && (
        <p class="notice bad" role="alert">
          {sentenceOf(error.message)} {error.mayPass && "The console keeps trying."}
        </p>
      )}
      <div class="content">{data === undefined ? loading && <div class="placeholder" /> : children(data)}</div>
    </section>
  );
}

export const Empty = ({ children }: { children: ComponentChildren }) => <p class="empty">{children}</p>;

/** How much of a period the log cannot vouch for. */
export function Blindness({ of }: { of: PeriodReply }) {
  const parts = [
    [of.unsyncedSeconds, "reckon was not synced, so pods may be missing"],
    [of.partialSeconds, "only some namespaces were watched"],
    [of.unloggedSeconds, "there is no log"],
  ] as const;
  const said = parts
    .filter(([seconds]) => seconds >= 0.5)
    .map(([seconds, what]) => `For ${lengthText(seconds)} of this period ${what}.`);
  return said.length > 0 ? <p class="notice warn">{said.join(" ")}</p> : null;
}

export const Facts = ({ of }: { of: Record<string, ComponentChildren> }) => (
  <dl class="facts">
    {Object.entries(of).map(
      ([name, value]) =>
        value !== undefined && (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ),
    )}
  </dl>
);
