// The nodes at the point.
import type { Found, FoundNode } from "../api/types";
import { counted, isGpu, numberText } from "../format/amounts";
import { Badges } from "../parts/badge";
import { ChoiceFilter, Filters, TextFilter } from "../parts/filters";
import { ObjectLink, TimeLink } from "../parts/links";
import { Meter } from "../parts/meter";
import { Empty, Panel } from "../parts/panel";
import { type Column, Pager, Table, usePaging } from "../parts/table";
import { usePoint, useScope } from "../state/scope";

const STATES = ["Ready", "NotReady", "Cordoned", "Missing", "Overcommitted"];
/** The least and most percent. */
const LOADS = [
  ["0-0", "Idle"],
  ["-50", "Up to 50%"],
  ["50-", "50% or more"],
  ["90-", "90% or more"],
  ["100-", "Full"],
] as const;

export const NodeMeter = ({ of: { node, overcommitted }, resource }: { of: FoundNode; resource: string }) => (
  <Meter
    resource={resource}
    used={node.requested[resource]}
    of={node.allocatable[resource]}
    over={overcommitted.includes(resource) ? "bad" : undefined}
  />
);

const columnsOf = (resources: string[]): Column<FoundNode>[] => [
  {
    title: "Name",
    sort: "name",
    class: "main",
    cell: ({ node }) => <ObjectLink to={{ kind: "Node", name: node.name, uid: node.uid }} />,
  },
  {
    title: "State",
    cell: ({ states, overcommitted }) => (
      <>
        <Badges words={states} /> {overcommitted.length > 0 && <span class="note">in {overcommitted.join(", ")}</span>}
      </>
    ),
  },
  ...resources.map((resource) => ({
    title: resource,
    sort: `-load:${resource}`,
    cell: (row: FoundNode) => <NodeMeter of={row} resource={resource} />,
  })),
  { title: "Created", sort: "-createdAt", cell: ({ node }) => <TimeLink time={node.createdAt} /> },
];

export function NodesPage() {
  const { place, resource, head } = useScope();
  const paging = usePaging(`-load:${resource}`);
  // The load that is filtered is the one that is sorted by.
  const [sort, loadOf = resource] = paging.sort.split(":");
  const [minLoad, maxLoad] = place.load?.split("-") ?? [];
  const { search, labelSelector, state } = place;
  const asked = { ...paging, sort, resource: loadOf, search, labelSelector, state, minLoad, maxLoad };
  const found = usePoint<Found<FoundNode> & { states: Partial<Record<string, number>> }>("search/nodes", asked);
  const gpus = Object.keys(head.allocatable).filter(isGpu).slice(0, 2);
  const columns = columnsOf([...new Set([resource, loadOf, ...gpus, "cpu", "memory", "pods"])]);
  const filters = (
    <Filters>
      <TextFilter name="search" label="Name or label value" example="gpu a100" />
      <TextFilter name="labelSelector" label="Labels" example="zone=a,!spot" />
      <ChoiceFilter
        name="state"
        label="State"
        choices={STATES.map((one) => [one, `${one} (${numberText(found.data?.states[one] ?? 0)})`] as const)}
      />
      <ChoiceFilter name="load" label={`Load of ${loadOf}`} choices={LOADS} />
    </Filters>
  );
  return (
    <Panel
      id="nodes"
      title={found.data ? counted(found.data.total, "node") : "Nodes"}
      note="requested / allocatable"
      filters={filters}
      of={found}
    >
      {({ items, total }) => (
        <>
          {total > 0 ? (
            <Table columns={columns} rows={items} keyOf={(row) => row.node.name} sorted={paging.sort} />
          ) : (
            <Empty>No node matches at this point.</Empty>
          )}
          <Pager paging={paging} total={total} />
        </>
      )}
    </Panel>
  );
}
