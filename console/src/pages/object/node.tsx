// One node: its room and devices at the point, and what ran on it in the period.
import type { Device, Found, FoundNode, List, PeriodReply, Pod, Reference } from "../../api/types";
import { counted } from "../../format/amounts";
import { Badge, Badges } from "../../parts/badge";
import { ChoiceFilter, Filters, TextFilter } from "../../parts/filters";
import { LabelLinks } from "../../parts/labels";
import { ObjectLinks, TimeLink } from "../../parts/links";
import { Blindness, Empty, Facts, Panel } from "../../parts/panel";
import { type Column, Pager, Table, usePaging } from "../../parts/table";
import { usePeriod, usePoint, useScope } from "../../state/scope";
import { OpenFindings } from "../findings";
import { NodeMeter } from "../nodes";
import { podColumns, referenceToPod } from "../pods";
import { CauseFilter } from "../search";
import { EvidencePanel, ExplanationPanel, useExplanation } from "./explanation";
import { History } from "./history";

const DEVICE_COLUMNS: Column<Device>[] = [
  { title: "Name", class: "main", cell: (device) => <span class="name">{device.name}</span> },
  { title: "Driver", cell: (device) => device.driver },
  { title: "State", cell: (device) => <Badge word={device.state} /> },
  { title: "Held by", class: "wide", cell: ({ holders }) => (holders.length > 0 ? <ObjectLinks to={holders} /> : "–") },
];

function Room({ of, uid }: { of: FoundNode; uid: Reference["uid"] }) {
  const { node, states } = of;
  const resources = Object.keys({ ...node.allocatable, ...node.requested }).sort();
  const taints = node.taints.map(({ key = "", value, effect = "" }) => `${key}${value ? `=${value}` : ""}:${effect}`);
  return (
    <>
      {uid && node.uid && uid !== node.uid && (
        <p class="notice warn">At this point another node has this name. This is that one's room.</p>
      )}
      <Facts
        of={{
          State: <Badges words={states} />,
          ...Object.fromEntries(
            resources.map((resource) => [resource, <NodeMeter key={resource} of={of} resource={resource} />]),
          ),
          Created: <TimeLink time={node.createdAt} />,
          Taints: taints.length > 0 ? taints.join(", ") : undefined,
        }}
      />
      <LabelLinks page="nodes" labels={node.labels} />
    </>
  );
}

function Devices({ node }: { node: string }) {
  const devices = usePoint<List<Device>>("devices", { node });
  return (
    <Panel id="devices" title="Devices" note={devices.data?.items.length} of={devices}>
      {({ items }) =>
        items.length > 0 ? (
          <Table
            columns={DEVICE_COLUMNS}
            rows={items}
            keyOf={({ driver, pool, name }) => `${driver} ${pool} ${name}`}
          />
        ) : (
          <Empty>DRA, HAMi and KAI name none here. A device plugin's GPUs are only counted, as a resource.</Empty>
        )
      }
    </Panel>
  );
}

export function NodePage({ subject }: { subject: Reference }) {
  const node = subject.name;
  const { place, period } = useScope();
  const room = usePoint<Found<FoundNode>>("search/nodes", { node });
  const explanation = useExplanation(subject);
  const paging = usePaging("-createdAt", 25);
  const { at, search, phase, cause } = place;
  const pods = usePeriod<Found<Pod> & PeriodReply>("search/pods", { ...paging, node, at, search, phase, cause });
  const related = pods.data?.items.flatMap((pod) => [referenceToPod(pod), ...pod.jobs]);
  const filters = (
    <Filters>
      <TextFilter name="search" label="Name" />
      <ChoiceFilter name="phase" label="Phase at the point" choices={["Pending", "Running"]} />
      <CauseFilter label="Cause" />
    </Filters>
  );
  return (
    <>
      <ExplanationPanel of={explanation} related={related} />
      <Panel id="room" title="Room" note="requested / allocatable" of={room}>
        {({ items: [found] }) =>
          found ? <Room of={found} uid={subject.uid} /> : <Empty>It does not exist at this point.</Empty>
        }
      </Panel>
      <OpenFindings about={{ node }} />
      <Panel
        id="pods"
        title="What ran on it"
        note={pods.data && `${counted(pods.data.total, "pod")} in the period`}
        filters={filters}
        of={pods}
      >
        {(reply) => (
          <>
            <Blindness of={reply} />
            {reply.total === 0 ? (
              <Empty>No pod matches.</Empty>
            ) : (
              <Table
                columns={podColumns(reply.items, period.from, ["Node", "Waited", "Namespace"])}
                rows={reply.items}
                keyOf={(pod) => pod.uid}
                sorted={paging.sort}
              />
            )}
            <Pager paging={paging} total={reply.total} />
          </>
        )}
      </Panel>
      <Devices node={node} />
      <div class="columns">
        <EvidencePanel of={explanation} related={related} />
        <History subject={{ ...subject, uid: subject.uid ?? explanation.data?.uid }} />
      </div>
    </>
  );
}
