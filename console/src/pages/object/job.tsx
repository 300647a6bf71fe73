// One job: its life, its pods, and who stopped them.
import type { Found, Job, Pod, Reference } from "../../api/types";
import type { Loaded } from "../../api/use_request";
import { counted } from "../../format/amounts";
import { lengthText } from "../../format/time";
import { Badge } from "../../parts/badge";
import { Lifeline, lifeOfJob, secondsOf, spanOfLives } from "../../parts/lifeline";
import { FilterLink, ObjectLink, ObjectLinks, TimeLink } from "../../parts/links";
import { Empty, Facts, Panel } from "../../parts/panel";
import { Pager, type Paging, Table, usePaging } from "../../parts/table";
import { useLog, useScope } from "../../state/scope";
import { OpenFindings } from "../findings";
import { gpusText, PodCauses } from "../jobs";
import { podColumns, referenceToPod } from "../pods";
import { EvidencePanel, ExplanationPanel, useExplanation } from "./explanation";
import { History } from "./history";
import { useLife } from "./use_life";

const PREEMPTED_MAX = 200;
const STRETCHES_LISTED = 12;

function Life({ job }: { job: Job }) {
  const life = lifeOfJob(job);
  const earlier = job.stretches.length - STRETCHES_LISTED;
  const facts = {
    Outcome: <Badge word={job.outcome} />,
    "Pods lost to": <PodCauses of={job} />,
    Namespace: <FilterLink page="jobs" by="namespace" value={job.namespace} />,
    Queue: <FilterLink page="jobs" by="queue" value={job.queue} />,
    GPUs: gpusText(job.milliGpus),
    Waited: lengthText(job.waitSeconds),
    Ran: lengthText(job.runSeconds),
    Created: <TimeLink time={job.createdAt} />,
    Ended: job.endedAt ? <TimeLink time={job.endedAt} /> : undefined,
    Deleted: job.deletedAt ? <TimeLink time={job.deletedAt} /> : undefined,
    UID: <code>{job.uid}</code>,
  };
  return (
    <>
      <Facts of={facts} />
      {(life.stretches.length > 0 || life.end) && <Lifeline life={life} span={spanOfLives([life])} />}
      <ol class="stretches">
        {earlier > 0 && <li class="note">{earlier} earlier</li>}
        {job.stretches.slice(-STRETCHES_LISTED).map((stretch) => (
          <li key={stretch.state + stretch.from}>
            <Badge word={stretch.state} /> {lengthText(secondsOf(stretch))} from <TimeLink time={stretch.from} />
          </li>
        ))}
      </ol>
    </>
  );
}

function byWinner(pods: Pod[]): Pod[][] {
  const groups = new Map<string, Pod[]>();
  for (const pod of pods) {
    const key = pod.by.map(({ uid, name }) => uid ?? name).join();
    groups.set(key, [...(groups.get(key) ?? []), pod]);
  }
  return [...groups.values()];
}

function Preemption({ victims: [first, ...others] }: { victims: Pod[] }) {
  if (!first) return null;
  return (
    <li>
      {first.by.length > 0 ? <ObjectLinks to={first.by} /> : "Nothing says who"}{" "}
      {first.inferred && <Badge word="inferred" tone="plain" />}
      <p>
        It took the place of <ObjectLink to={referenceToPod(first)} />
        {others.length > 0 && ` and ${counted(others.length, "other pod")}`}, which ended at{" "}
        <TimeLink time={first.endedAt} />.
      </p>
    </li>
  );
}

const podsOf = (job: Job | null | undefined) => ({ job: job?.uid, from: job?.createdAt ?? "0", clamp: true });

function Preemptions({ job }: { job: Job }) {
  const found = useLog<Found<Pod>>("search/pods", {
    ...podsOf(job),
    cause: "Preempted",
    sort: "-endedAt",
    limit: PREEMPTED_MAX,
  });
  return (
    <Panel
      id="preemptions"
      title="Who preempted it"
      note={found.data && `it lost ${counted(found.data.total, "pod")}`}
      of={found}
    >
      {({ items }) => (
        <ul class="entries">
          {byWinner(items).map((victims) => (
            <Preemption key={victims[0]?.uid} victims={victims} />
          ))}
        </ul>
      )}
    </Panel>
  );
}

const Pods = ({ found, paging }: { found: Loaded<Found<Pod>>; paging: Paging }) => (
  <Panel id="pods" title="Pods" note={found.data?.total} of={found}>
    {({ items, total }) => (
      <>
        {total === 0 ? (
          <Empty>It has had no pod.</Empty>
        ) : (
          <Table
            columns={podColumns(items, undefined, ["Namespace", "Job"])}
            rows={items}
            keyOf={(pod) => pod.uid}
            sorted={paging.sort}
          />
        )}
        <Pager paging={paging} total={total} />
      </>
    )}
  </Panel>
);

/** Also the page of any object that has none of its own, of which it shows the history. */
export function JobPage({ subject }: { subject: Reference }) {
  const { at } = useScope();
  const explanation = useExplanation(subject);
  const uid = subject.uid ?? explanation.data?.uid;
  const life = useLife<Job>("jobs", uid, explanation.loading);
  const job = life.data;
  const paging = usePaging("createdAt", 25);
  const pods = useLog<Found<Pod>>("search/pods", { ...podsOf(job), ...paging, at }, { held: !job });
  const related = pods.data?.items.flatMap((pod) => [
    referenceToPod(pod),
    ...pod.by,
    ...pod.jobs,
    { kind: "Node", name: pod.node ?? "" },
  ]);
  const isNoJob = job === null && explanation.error?.status === 400;
  return (
    <>
      {!isNoJob && (
        <ExplanationPanel of={explanation} related={related} existedAt={job?.startedAt ?? job?.stretches[0]?.to} />
      )}
      {job !== null && (
        <Panel id="life" title="Its whole life" of={life}>
          {(found) => found && <Life job={found} />}
        </Panel>
      )}
      {job?.causes.includes("Preempted") && <Preemptions job={job} />}
      {job && <OpenFindings about={{ job: job.uid }} />}
      {job && <Pods found={pods} paging={paging} />}
      <div class="columns">
        <EvidencePanel of={explanation} related={related} />
        <History subject={{ ...subject, uid }} />
      </div>
    </>
  );
}
