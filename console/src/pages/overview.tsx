// The cluster at the point, and the period's findings.
import type { ComponentChildren } from "preact";
import type { Found, FoundNode } from "../api/types";
import { amountText, counted, numberText } from "../format/amounts";
import { Badges } from "../parts/badge";
import { PageLink } from "../parts/links";
import { Meter } from "../parts/meter";
import { Empty, Panel } from "../parts/panel";
import { objectPage, type Place } from "../state/place";
import { usePoint, useScope } from "../state/scope";
import { Drifts } from "./drifts";
import { OpenFindings, PeriodFindings } from "./findings";
import { Waits } from "./waits";

const NODES_SHOWN = 12;

const Figure = ({
  to,
  title,
  value,
  children,
}: {
  to: Place;
  title: string;
  value: string;
  children: ComponentChildren;
}) => (
  <PageLink to={to} class="figure">
    <span class="note">{title}</span>
    <b>{value}</b>
    <span class="note">{children}</span>
  </PageLink>
);

function Figures() {
  const { moment, resource } = useScope();
  if (!moment.data) return <div id="totals" class="placeholder" aria-busy />;
  const { nodes, tasks, jobs, requested, allocatable, waiting } = moment.data;
  const amount = (of: typeof requested) => amountText(resource, of[resource]);
  return (
    <div id="totals" class={moment.loading ? "stale" : ""} aria-busy={moment.loading}>
      <div class="content">
        <Figure
          to={{ page: "usage" }}
          title={`${resource} requested`}
          value={`${amount(requested)} of ${amount(allocatable)}`}
        >
          {amount(waiting)} waiting
        </Figure>
        <Figure
          to={{ page: "nodes" }}
          title="Nodes ready"
          value={`${numberText(nodes.ready)} of ${numberText(nodes.total)}`}
        >
          {numberText(nodes.unschedulable)} cordoned
        </Figure>
        <Figure to={{ page: "jobs", phase: "Running" }} title="Jobs running" value={numberText(jobs.running)}>
          {numberText(jobs.pending)} pending, {numberText(jobs.suspended)} suspended
        </Figure>
        <Figure to={{ page: "pods", phase: "Running" }} title="Pods bound" value={numberText(tasks.bound)}>
          {numberText(tasks.pending + tasks.running - tasks.bound)} waiting
        </Figure>
      </div>
    </div>
  );
}

function NodeTile({ of: { node, states, overcommitted, scarcest } }: { of: FoundNode }) {
  const troubles = states.filter((state) => state !== "Ready");
  return (
    <PageLink
      to={objectPage({ kind: "Node", name: node.name, uid: node.uid })}
      class={`tile ${overcommitted.length > 0 ? "over" : ""}`}
    >
      <span class="name">{node.name}</span>
      {(overcommitted.length > 0 ? overcommitted : [scarcest]).map((resource) => (
        <span key={resource} class="load">
          <span class="note">{resource}</span>
          <Meter resource={resource} used={node.requested[resource]} of={node.allocatable[resource]} over="bad" />
        </span>
      ))}
      {troubles.length > 0 && <Badges words={troubles} />}
    </PageLink>
  );
}

function FullestNodes() {
  const found = usePoint<Found<FoundNode>>("search/nodes", { sort: "-load", limit: NODES_SHOWN });
  const all = found.data && <PageLink to={{ page: "nodes" }}>All {counted(found.data.total, "node")}</PageLink>;
  return (
    <Panel id="fullest" title="Fullest nodes" note="each by its scarcest resource" tools={all} of={found}>
      {({ items }) =>
        items.length === 0 ? (
          <Empty>There are no nodes at this point.</Empty>
        ) : (
          <div class="tiles">
            {items.map((row) => (
              <NodeTile key={row.node.name} of={row} />
            ))}
          </div>
        )
      }
    </Panel>
  );
}

export const OverviewPage = () => (
  <>
    <Figures />
    <Drifts />
    <FullestNodes />
    <div class="columns">
      <OpenFindings />
      <Waits />
    </div>
    <PeriodFindings />
  </>
);
