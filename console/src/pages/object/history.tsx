// Every version of an object, the newest first.
import { useState } from "preact/hooks";
import type { Incarnation, List, Reference, Version } from "../../api/types";
import { counted } from "../../format/amounts";
import { dateAndClock } from "../../format/time";
import { ChangeLink, ObjectLink } from "../../parts/links";
import { Empty, Panel } from "../../parts/panel";
import { useLog, useScope } from "../../state/scope";
import { nameParameters } from "./explanation";

const VERSIONS_SHOWN = 20;
const CHANGES_SHOWN = 6;

const valueText = (value: unknown) =>
  typeof value === "string" && value !== "" ? value : JSON.stringify(value, null, 1).replace(/\n */g, " ");

function Changes({ of }: { of: Version["changes"] }) {
  const [all, setAll] = useState(false);
  return (
    <>
      {of.slice(0, all ? undefined : CHANGES_SHOWN).map(({ path, from, to }) => (
        <p key={path} class="change">
          <code>{path}</code> {from !== null && <del>{valueText(from)}</del>} {from !== null && "→ "}
          {to === null ? <span class="note">removed</span> : <ins>{valueText(to)}</ins>}
        </p>
      ))}
      {!all && of.length > CHANGES_SHOWN && (
        <button type="button" class="more" onClick={() => setAll(true)}>
          Show {counted(of.length - CHANGES_SHOWN, "more change")}
        </button>
      )}
    </>
  );
}

function Entry({ version: { seq, time, type, late, inferredFrom, user, rebuilt, changes } }: { version: Version }) {
  const { at, moment } = useScope();
  const ahead = at !== undefined && seq > (moment.data?.seq ?? Infinity);
  const notes = [
    user ? `${type.toLowerCase()} by ${user}` : type.toLowerCase(),
    rebuilt && "rebuilt from the request",
    late && "late",
    inferredFrom && `inferred from ${inferredFrom}`,
    ahead && "after the point",
  ];
  return (
    <li class={ahead ? "ahead" : ""}>
      <ChangeLink to={{ at: String(seq) }} class="time" title="Go to this point">
        {dateAndClock(time)} · seq {seq}
      </ChangeLink>{" "}
      <span class="note">{notes.filter(Boolean).join(", ")}</span>
      <Changes of={changes} />
    </li>
  );
}

const Namesakes = ({ of }: { of: Incarnation[] }) => (
  <>
    <h3>Others of this name</h3>
    <ul class="lines namesakes">
      {of.map((other) => (
        <li key={other.uid}>
          {other.kind} <ObjectLink to={other}>{other.uid}</ObjectLink>{" "}
          <span class="note">last changed {dateAndClock(other.versions.at(-1)?.time ?? 0)}</span>
        </li>
      ))}
    </ul>
  </>
);

/** Without a UID, it is of the last object to have had the name. */
export function History({ subject }: { subject: Reference }) {
  const [limit, setLimit] = useState(VERSIONS_SHOWN);
  const history = useLog<List<Incarnation>>("history", { ...nameParameters(subject), limit });
  const absent = history.error?.status === 404;
  return (
    <Panel id="history" title="History" of={absent ? { ...history, error: undefined, data: { items: [] } } : history}>
      {({ items }) => {
        const own = items.findLast(({ uid }) => !subject.uid || uid === subject.uid);
        const others = items.filter((item) => item !== own);
        return (
          <>
            {!own && <Empty>The log has no object of its own for it.</Empty>}
            <ol class="versions">
              {own?.versions.toReversed().map((version) => (
                <Entry key={`${version.seq} ${version.type}`} version={version} />
              ))}
            </ol>
            {own && own.omitted > 0 && (
              <button type="button" class="more" onClick={() => setLimit(10 * limit)}>
                Show earlier versions ({own.omitted})
              </button>
            )}
            {others.length > 0 && <Namesakes of={others} />}
          </>
        );
      }}
    </Panel>
  );
}
