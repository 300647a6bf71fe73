// The pods of the period.
import type { Pod, Reference } from "../api/types";
import { lengthText } from "../format/time";
import { Badge } from "../parts/badge";
import { TextFilter } from "../parts/filters";
import { lifelineColumn, lifeOfPod } from "../parts/lifeline";
import { FilterLink, NodeLink, ObjectLink, TimeLink } from "../parts/links";
import type { Column } from "../parts/table";
import { gpusText } from "./jobs";
import { Search } from "./search";

export const referenceToPod = ({ namespace, name, uid }: Pod): Reference => ({ kind: "Pod", namespace, name, uid });

/** All but those with the titles in `without`. */
export function podColumns(rows: Pod[], notBefore: number | undefined, without: string[] = []): Column<Pod>[] {
  const columns: Column<Pod>[] = [
    { title: "Name", sort: "name", class: "main", cell: (pod) => <ObjectLink to={referenceToPod(pod)} /> },
    {
      title: "Namespace",
      sort: "namespace",
      cell: (pod) => <FilterLink page="pods" by="namespace" value={pod.namespace} />,
    },
    { title: "Job", cell: ({ jobs: [job] }) => (job ? <ObjectLink to={job} /> : "–") },
    { title: "Node", sort: "node", cell: (pod) => <NodeLink of={pod} /> },
    { title: "At the point", cell: (pod) => <Badge word={pod.phaseAtPoint} /> },
    { title: "Cause", sort: "cause", cell: (pod) => <Badge word={pod.cause} /> },
    { title: "GPUs", sort: "-milliGpus", class: "number", cell: (pod) => gpusText(pod.milliGpus) },
    { title: "Created", sort: "-createdAt", cell: (pod) => <TimeLink time={pod.createdAt} /> },
    { title: "Waited", sort: "-waitSeconds", class: "number", cell: (pod) => lengthText(pod.waitSeconds) },
    { title: "Ran", sort: "-runSeconds", class: "number", cell: (pod) => lengthText(pod.runSeconds) },
    lifelineColumn(rows, lifeOfPod, notBefore),
  ];
  return columns.filter(({ title }) => !without.includes(title));
}

export const PodsPage = () => (
  <Search
    noun="pod"
    phases={["Pending", "Running", "Succeeded", "Failed"]}
    extra={{ name: "node", field: <TextFilter name="node" label="Node" /> }}
    columnsOf={podColumns}
  />
);
