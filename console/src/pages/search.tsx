// What the searches of jobs and of pods share.
import type { ComponentChildren } from "preact";
import type { Found, PeriodReply } from "../api/types";
import { counted } from "../format/amounts";
import { ChoiceFilter, Filters, TextFilter } from "../parts/filters";
import { ChangeLink, PageLink } from "../parts/links";
import { Blindness, Empty, Panel } from "../parts/panel";
import { type Column, Pager, Table, usePaging } from "../parts/table";
import { WHOLE_LOG } from "../state/period";
import { usePeriod, useScope } from "../state/scope";

const TERMS = ["search", "namespace", "queue", "labelSelector", "phase", "outcome", "cause"];
const CAUSES =
  "Succeeded Failed OOMKilled DeadlineExceeded AdmissionFailed Preempted Drained Evicted NodeLost JobStopped Deleted";

export const CauseFilter = ({ label }: { label: string }) => (
  <ChoiceFilter name="cause" label={label} choices={CAUSES.split(" ")} />
);

interface SearchProps<Row> {
  noun: "job" | "pod";
  phases: string[];
  /** A text filter that only these rows have. */
  extra: { name: string; field: ComponentChildren };
  columnsOf: (rows: Row[], periodStart: number | undefined) => Column<Row>[];
}

export function Search<Row extends { uid: string }>({ noun, phases, extra, columnsOf }: SearchProps<Row>) {
  const { place, period } = useScope();
  const page = `${noun}s`;
  const paging = usePaging("-createdAt");
  const terms = Object.fromEntries([...TERMS, extra.name].map((name) => [name, place[name]]));
  // The server wants a node's exact name, which Kubernetes keeps in lower case.
  const node = terms.node?.toLowerCase();
  const found = usePeriod<Found<Row> & PeriodReply>(`search/${page}`, { ...paging, ...terms, node, at: place.at });
  const filters = (
    <Filters>
      <TextFilter name="search" label="Name" example="parts of a name" />
      <TextFilter name="namespace" label="Namespace" />
      <TextFilter name="queue" label="Queue" />
      {extra.field}
      <TextFilter name="labelSelector" label="Labels" example="team=ml" />
      <ChoiceFilter name="phase" label="Phase at the point" choices={phases} />
      <ChoiceFilter name="outcome" label="Outcome" choices={[...phases, "Deleted"]} />
      <CauseFilter label={noun === "job" ? "A pod's cause" : "Cause"} />
    </Filters>
  );
  const clear = Object.values(terms).some(Boolean) && <PageLink to={{ page }}>Clear filters</PageLink>;
  return (
    <Panel
      id={page}
      title={found.data ? counted(found.data.total, noun) : `The ${page}`}
      note="active in the period"
      tools={clear}
      filters={filters}
      of={found}
    >
      {(reply) => (
        <>
          <Blindness of={reply} />
          {reply.total > 0 ? (
            <Table
              columns={columnsOf(reply.items, period.from)}
              rows={reply.items}
              keyOf={(row) => row.uid}
              sorted={paging.sort}
            />
          ) : (
            <Empty>
              No {noun} of this period matches.{" "}
              {period.key !== WHOLE_LOG && (
                <ChangeLink to={{ last: WHOLE_LOG, from: undefined, to: undefined }}>Search the whole log</ChangeLink>
              )}
            </Empty>
          )}
          <Pager paging={paging} total={reply.total} />
        </>
      )}
    </Panel>
  );
}
