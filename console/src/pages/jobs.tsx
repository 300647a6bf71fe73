// The jobs of the period.
import type { Job } from "../api/types";
import { numberText } from "../format/amounts";
import { lengthText } from "../format/time";
import { Badge, Badges } from "../parts/badge";
import { TextFilter } from "../parts/filters";
import { lifelineColumn, lifeOfJob } from "../parts/lifeline";
import { FilterLink, ObjectLink, TimeLink } from "../parts/links";
import type { Column } from "../parts/table";
import { Search } from "./search";

export const gpusText = (milliGpus: number) => (milliGpus > 0 ? numberText(milliGpus / 1000) : "–");

export const PodCauses = ({ of }: { of: Job }) => <Badges words={of.causes.filter((cause) => cause !== "Succeeded")} />;

const columnsOf = (rows: Job[], periodStart: number | undefined): Column<Job>[] => [
  {
    title: "Name",
    sort: "name",
    class: "main",
    cell: (job) => (
      <>
        <ObjectLink to={job} /> <span class="note">{job.kind}</span>
      </>
    ),
  },
  {
    title: "Namespace",
    sort: "namespace",
    cell: (job) => <FilterLink page="jobs" by="namespace" value={job.namespace} />,
  },
  { title: "Queue", sort: "queue", cell: (job) => <FilterLink page="jobs" by="queue" value={job.queue} /> },
  { title: "At the point", cell: (job) => <Badge word={job.phaseAtPoint} /> },
  { title: "Outcome", sort: "outcome", cell: (job) => <Badge word={job.outcome} /> },
  { title: "Pods lost to", cell: (job) => <PodCauses of={job} /> },
  { title: "Pods", sort: "-pods", class: "number", cell: (job) => numberText(job.pods) },
  { title: "GPUs", sort: "-milliGpus", class: "number", cell: (job) => gpusText(job.milliGpus) },
  { title: "Created", sort: "-createdAt", cell: (job) => <TimeLink time={job.createdAt} /> },
  { title: "Waited", sort: "-waitSeconds", class: "number", cell: (job) => lengthText(job.waitSeconds) },
  { title: "Ran", sort: "-runSeconds", class: "number", cell: (job) => lengthText(job.runSeconds) },
  lifelineColumn(rows, lifeOfJob, periodStart),
];

export const JobsPage = () => (
  <Search
    noun="job"
    phases={["Pending", "Suspended", "Running", "Succeeded", "Failed"]}
    extra={{ name: "kind", field: <TextFilter name="kind" label="Kind" /> }}
    columnsOf={columnsOf}
  />
);
