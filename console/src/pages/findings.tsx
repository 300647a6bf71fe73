// Lists of findings, each of which leads to its object at its time.
import { useState } from "preact/hooks";
import type { Parameters } from "../api/client";
import type { Finding, Found } from "../api/types";
import { numberText } from "../format/amounts";
import { lengthText } from "../format/time";
import { Badge } from "../parts/badge";
import { ChoiceFilter, Filters, TextFilter } from "../parts/filters";
import { fullName, ObjectLink, PageLink, TimeLink } from "../parts/links";
import { Empty, Panel, sentenceOf } from "../parts/panel";
import { Sentence } from "../parts/sentence";
import { type Column, Pager, Table, usePaging } from "../parts/table";
import { objectPage } from "../state/place";
import { useLog, usePeriod, useScope } from "../state/scope";

const OPEN_SHOWN = 5;
const OPEN_SHOWN_MAX = 500;

const keyOf = ({ type, uid, name, since }: Finding) => `${type} ${uid ?? name} ${since}`;
const TypeBadge = ({ of }: { of: Finding }) => <Badge word={of.type} tone={of.severity === "error" ? "bad" : "warn"} />;
const minAgeOf = (young: string | undefined) => (young ? "0s" : undefined);

function Message({ of: { message, node, jobs } }: { of: Finding }) {
  // One that starts with a resource's name keeps its small letter.
  const text = /^\S+: /.test(message) ? `${message}.` : sentenceOf(message);
  return <Sentence text={text} known={node ? [...jobs, { kind: "Node", name: node }] : jobs} />;
}

const COLUMNS: Column<Finding>[] = [
  { title: "Began", sort: "-since", cell: (row) => <TimeLink time={row.since} /> },
  {
    title: "Lasted",
    class: "number",
    cell: ({ since, until }) => (until ? lengthText((Date.parse(until) - Date.parse(since)) / 1000) : "still open"),
  },
  { title: "Type", sort: "type", cell: (row) => <TypeBadge of={row} /> },
  {
    title: "About",
    sort: "name",
    class: "main",
    cell: (row) => (
      <>
        {row.kind}{" "}
        <PageLink to={{ ...objectPage(row), at: row.since }} class="name">
          {fullName(row)}
        </PageLink>
      </>
    ),
  },
  { title: "Message", class: "wide", cell: (row) => <Message of={row} /> },
];

export function PeriodFindings() {
  const { search, young } = useScope().place;
  const paging = usePaging("-since", 15);
  const found = usePeriod<Found<Finding>>("search/findings", { ...paging, search, minAge: minAgeOf(young) });
  const filters = (
    <Filters>
      <TextFilter name="search" label="Type or name" example="overcommitted gpu" />
      <ChoiceFilter name="young" label="Lasting" none="2s or more" choices={[["true", "Any time"]]} />
    </Filters>
  );
  return (
    <Panel
      id="findings"
      title="Findings in the period"
      note={found.data && numberText(found.data.total)}
      filters={filters}
      of={found}
    >
      {({ items, total }) => (
        <>
          {total > 0 ? (
            <Table columns={COLUMNS} rows={items} keyOf={keyOf} sorted={paging.sort} />
          ) : (
            <Empty>There are none.</Empty>
          )}
          <Pager paging={paging} total={total} />
        </>
      )}
    </Panel>
  );
}

/** With `about`, only those of a node or job, and nothing at all if there are none. */
export function OpenFindings({ about }: { about?: Parameters }) {
  const { at, place, head } = useScope();
  const [limit, setLimit] = useState(OPEN_SHOWN);
  // The log goes on after the point, and says whether a finding that has just begun will last.
  const from = at ?? head.seq;
  const asked = { ...about, at, open: true, sort: "severity", limit, minAge: minAgeOf(place.young) };
  const found = useLog<Found<Finding>>("search/findings", asked, { unkeyed: { from, clamp: true } });
  if (about && !found.data?.total && !found.error) return null;
  return (
    <Panel
      id="open-findings"
      title={at ? "Findings at this point" : "Findings now"}
      note={found.data && numberText(found.data.total)}
      of={found}
    >
      {({ items, total }) => (
        <>
          {total === 0 && <Empty>There are none.</Empty>}
          <ul class="entries">
            {items.map((finding) => (
              <li key={keyOf(finding)}>
                <TypeBadge of={finding} /> {finding.kind} <ObjectLink to={finding}>{fullName(finding)}</ObjectLink>
                <p>
                  <Message of={finding} /> Since <TimeLink time={finding.since} />
                </p>
              </li>
            ))}
          </ul>
          {total > limit && limit < OPEN_SHOWN_MAX && (
            <button type="button" class="more" onClick={() => setLimit(OPEN_SHOWN_MAX)}>
              Show {numberText(Math.min(total, OPEN_SHOWN_MAX) - limit)} more
            </button>
          )}
        </>
      )}
    </Panel>
  );
}
