// Where a scheduler's cache differs from the log. It takes no room while none does.
import type { Drift } from "../api/types";
import { Badge } from "../parts/badge";
import { fullName, NodeLink, ObjectLink, TimeLink } from "../parts/links";
import { Panel } from "../parts/panel";
import { type Column, Table } from "../parts/table";
import { usePoint } from "../state/scope";

const DRIFTS_SHOWN = 50;

function PodLink({ of: { namespace, name, uid } }: { of: Drift }) {
  const pod = { kind: "Pod", namespace, name, uid };
  return <ObjectLink to={pod}>{fullName(pod)}</ObjectLink>;
}

const COLUMNS: Column<Drift>[] = [
  { title: "Scheduler", cell: (drift) => drift.scheduler },
  { title: "Its cache", cell: (drift) => <Badge word={drift.type} tone="bad" /> },
  { title: "Pod", class: "main", cell: (drift) => <PodLink of={drift} /> },
  { title: "Node", cell: (drift) => <NodeLink of={drift} /> },
  { title: "Since", cell: (drift) => <TimeLink time={drift.since} /> },
  { title: "Message", class: "wide", cell: (drift) => drift.message },
];

export function Drifts() {
  const status = usePoint<{ drifts?: Drift[] }>("status", { brief: true });
  const drifts = status.data?.drifts ?? [];
  if (drifts.length === 0) return null;
  const note = drifts.length > DRIFTS_SHOWN ? `${DRIFTS_SHOWN} of ${drifts.length}` : drifts.length;
  return (
    <Panel id="drifts" title="A scheduler's cache has drifted" note={note} of={status}>
      {() => (
        <Table
          columns={COLUMNS}
          rows={drifts.slice(0, DRIFTS_SHOWN)}
          keyOf={({ scheduler, type, uid }) => scheduler + type + uid}
        />
      )}
    </Panel>
  );
}
