// One pod: its run, and why it waits or ended.
import type { Pod, Reference } from "../../api/types";
import { amountText } from "../../format/amounts";
import { lengthText } from "../../format/time";
import { Badge } from "../../parts/badge";
import { LabelLinks } from "../../parts/labels";
import { Lifeline, lifeOfPod, spanOfLives } from "../../parts/lifeline";
import { FilterLink, NodeLink, ObjectLinks, referenceToNode, TimeLink } from "../../parts/links";
import { Facts, Panel } from "../../parts/panel";
import { EvidencePanel, ExplanationPanel, useExplanation } from "./explanation";
import { History } from "./history";
import { useLife } from "./use_life";

function Life({ pod }: { pod: Pod }) {
  const life = lifeOfPod(pod);
  const requests = Object.entries(pod.requests).map(
    ([resource, amount]) => `${amountText(resource, amount)} ${resource}`,
  );
  const facts = {
    Outcome: (
      <>
        <Badge word={pod.cause ?? pod.outcome} /> {pod.inferred && <Badge word="inferred" tone="plain" />}
      </>
    ),
    "Ended by": pod.by.length > 0 ? <ObjectLinks to={pod.by} /> : undefined,
    "At the request of": pod.user ?? undefined,
    "Exit code": pod.exitCode ?? undefined,
    Jobs: pod.jobs.length > 0 ? <ObjectLinks to={pod.jobs} /> : "–",
    Node: <NodeLink of={pod} />,
    Namespace: <FilterLink page="pods" by="namespace" value={pod.namespace} />,
    Queue: <FilterLink page="pods" by="queue" value={pod.queues[0]} />,
    Requests: requests.join(", ") || "–",
    Priority: pod.priority,
    Waited: lengthText(pod.waitSeconds),
    Ran: lengthText(pod.runSeconds),
    Created: <TimeLink time={pod.createdAt} />,
    Bound: <TimeLink time={pod.boundAt} />,
    Ended: pod.endedAt ? <TimeLink time={pod.endedAt} /> : undefined,
    Message: pod.message ?? undefined,
    UID: <code>{pod.uid}</code>,
  };
  return (
    <>
      <Facts of={facts} />
      <Lifeline life={life} span={spanOfLives([life])} />
      <LabelLinks page="pods" labels={pod.labels} />
    </>
  );
}

export function PodPage({ subject }: { subject: Reference }) {
  const explanation = useExplanation(subject);
  const uid = subject.uid ?? explanation.data?.uid;
  const life = useLife<Pod>("pods", uid, explanation.loading);
  const pod = life.data;
  const related = pod ? [...pod.jobs, ...pod.by, referenceToNode(pod)] : [];
  return (
    <>
      <ExplanationPanel of={explanation} related={related} existedAt={pod?.endedAt ?? pod?.createdAt} />
      {pod !== null && (
        <Panel id="life" title="Its whole life" of={life}>
          {(found) => found && <Life pod={found} />}
        </Panel>
      )}
      <div class="columns">
        <EvidencePanel of={explanation} related={related} />
        <History subject={{ ...subject, uid }} />
      </div>
    </>
  );
}
