// The list of pages, and which of them a URL names.
import type { ComponentChild } from "preact";
import type { Reference } from "../api/types";
import { fullName } from "../parts/links";
import type { Place } from "../state/place";
import { JobsPage } from "./jobs";
import { NodesPage } from "./nodes";
import { JobPage } from "./object/job";
import { NodePage } from "./object/node";
import { NodeOfPod } from "./object/node_of_pod";
import { PodPage } from "./object/pod";
import { QuotaPage } from "./object/quota";
import { OverviewPage } from "./overview";
import { PodsPage } from "./pods";
import { QuotasPage } from "./quotas";
import { UsagePage } from "./usage";
import { WhatIfPage } from "./what_if";

const OVERVIEW = { name: "overview", title: "Overview", Content: OverviewPage };

export const TABS = [
  OVERVIEW,
  { name: "nodes", title: "Nodes", Content: NodesPage },
  { name: "jobs", title: "Jobs", Content: JobsPage },
  { name: "pods", title: "Pods", Content: PodsPage },
  { name: "quotas", title: "Quotas", Content: QuotasPage },
  { name: "usage", title: "Usage", Content: UsagePage },
  { name: "what-if", title: "What if", Content: WhatIfPage },
];

const QUOTA_KINDS = ["ClusterQueue", "LocalQueue", "Cohort", "Queue", "ResourceQuota"];

interface Page {
  name: string;
  /** Differs between any two pages. */
  key: string;
  tab: string;
  kind?: string;
  title: string;
  content: ComponentChild;
}

function pageOfObject(subject: Reference): Page {
  const [name, Content] =
    subject.kind === "Node"
      ? ["node", subject.boundAt && !subject.uid ? NodeOfPod : NodePage]
      : subject.kind === "Pod"
        ? ["pod", PodPage]
        : QUOTA_KINDS.includes(subject.kind)
          ? ["quota", QuotaPage]
          : ["job", JobPage];
  const content = <Content subject={subject} />;
  return { name, key: JSON.stringify(subject), tab: `${name}s`, kind: subject.kind, title: fullName(subject), content };
}

export function pageOf({ page, kind, namespace, name, uid, boundAt }: Place): Page {
  if (!page && kind && name) {
    const [plainKind = kind, ...group] = kind.split(".");
    return pageOfObject({ kind: plainKind, apiGroup: group.join("."), namespace, name, uid, boundAt });
  }
  const { Content, ...tab } = TABS.find((one) => one.name === page) ?? OVERVIEW;
  return { ...tab, key: tab.name, tab: tab.name, content: <Content /> };
}
