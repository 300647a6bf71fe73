// What waits at the point, grouped by cause.
import { useState } from "preact/hooks";
import type { List, WaitGroup } from "../api/types";
import { numberText } from "../format/amounts";
import { lengthText } from "../format/time";
import { Badge } from "../parts/badge";
import { fullName, ObjectLink } from "../parts/links";
import { Empty, Panel } from "../parts/panel";
import { Sentence } from "../parts/sentence";
import { usePoint, useScope } from "../state/scope";

const NAMED = 200;
const SHOWN = 3;

const MEANINGS: Partial<Record<string, string>> = {
  ExceedsQuota: "can never be admitted",
  WaitsForQuota: "others hold the quota",
  TooLarge: "would not fit on empty nodes",
  NoRoom: "the room is taken",
  NoDevice: "no device is left",
  Constrained: "there is room, but rules forbid it",
  Suspended: "held back on purpose",
  Gated: "held back by a gate",
  MissingGroup: "its group is missing",
  MissingQueue: "its queue is missing",
  IncompleteGang: "its gang has too few pods",
  JobEnded: "its job has ended",
  Reserved: "its room is reserved, and it is not yet bound",
  Unknown: "reckon cannot evaluate it",
  Fits: "could start now",
};

function Group({ group: { cause, count, oldest }, open }: { group: WaitGroup; open: boolean }) {
  const { pointTime = 0 } = useScope();
  const [shown, setShown] = useState(SHOWN);
  // Later replies must not fold what someone has opened.
  const [startsOpen] = useState(open);
  return (
    <details class="wait-group" open={startsOpen}>
      <summary>
        <b>{numberText(count)}</b> <Badge word={cause ?? "Not examined"} tone={cause ? undefined : "plain"} />{" "}
        <span class="note">{cause ? MEANINGS[cause] : "each one's page has its cause"}</span>
      </summary>
      <ul class="entries">
        {oldest.slice(0, shown).map((one) => (
          <li key={one.uid}>
            {one.kind} <ObjectLink to={one}>{fullName(one)}</ObjectLink>{" "}
            {one.createdAt && (
              <span class="note">{lengthText((pointTime - Date.parse(one.createdAt)) / 1000)} old</span>
            )}
            <p>
              <Sentence text={one.message ?? ""} known={one.named} />
            </p>
          </li>
        ))}
      </ul>
      {shown < oldest.length && (
        <button type="button" class="more" onClick={() => setShown(NAMED)}>
          Show {oldest.length < count ? `the oldest ${oldest.length}` : `all ${count}`}
        </button>
      )}
    </details>
  );
}

export function Waits() {
  const { at } = useScope();
  const [budget, setBudget] = useState("250ms");
  const waits = usePoint<List<WaitGroup>>("waits", { limit: NAMED, budget });
  const groups = waits.data?.items;
  const tools = groups?.some(({ cause }) => !cause) && budget !== "10s" && (
    <button type="button" onClick={() => setBudget("10s")}>
      Examine more
    </button>
  );
  const total = groups && numberText(groups.reduce((sum, { count }) => sum + count, 0));
  return (
    <Panel id="waits" title={at ? "Waiting at this point" : "Waiting now"} note={total} tools={tools} of={waits}>
      {({ items }) =>
        items.length === 0 ? (
          <Empty>Nothing waits.</Empty>
        ) : (
          items.map((group, index) => <Group key={group.cause ?? ""} group={group} open={index === 0} />)
        )
      }
    </Panel>
  );
}
