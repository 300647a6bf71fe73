// One quota: its figures by flavor, and its place in the tree.
import type { List, Quota, QuotaFigures, Reference } from "../../api/types";
import { FilterLink, PageLink } from "../../parts/links";
import { Empty, Facts, Panel } from "../../parts/panel";
import { type Column, Table } from "../../parts/table";
import { usePoint } from "../../state/scope";
import { quotaTree } from "../quota_tree";
import { amountOrDash, QuotaTable, QuotaUse } from "../quotas";
import { History } from "./history";

interface Share {
  flavor: string;
  resource: string;
  figures: QuotaFigures;
}

const figure = (title: string, field: keyof QuotaFigures): Column<Share> => ({
  title,
  class: "number",
  cell: ({ resource, figures }) => amountOrDash(resource, figures[field][resource]),
});

const COLUMNS: Column<Share>[] = [
  { title: "Resource", class: "main", cell: (share) => share.resource },
  { title: "Flavor", cell: (share) => share.flavor },
  { title: "Used / nominal", cell: ({ figures, resource }) => <QuotaUse of={figures} resource={resource} /> },
  figure("Borrowed", "borrowed"),
  figure("Limit", "limit"),
  figure("Its status reports", "reported"),
];

function Figures({ quota }: { quota: Quota }) {
  const shares = (quota.flavors.length > 0 ? quota.flavors : [{ ...quota, name: "–" }]).flatMap((figures) =>
    Object.keys({ ...figures.nominal, ...figures.limit, ...figures.used }).map((resource) => ({
      flavor: figures.name,
      resource,
      figures,
    })),
  );
  const namespace = quota.namespace ?? undefined;
  const facts = {
    "Jobs waiting": quota.waiting,
    Namespace: namespace && <FilterLink page="jobs" by="namespace" value={namespace} />,
    Jobs: ["LocalQueue", "Queue"].includes(quota.kind) ? (
      <PageLink to={{ page: "jobs", namespace, queue: quota.name }}>Those in this queue</PageLink>
    ) : undefined,
    Stopped: quota.stopped ?? undefined,
  };
  return (
    <>
      <Facts of={facts} />
      {shares.length > 0 && (
        <Table columns={COLUMNS} rows={shares} keyOf={({ flavor, resource }) => `${flavor} ${resource}`} />
      )}
    </>
  );
}

export function QuotaPage({ subject }: { subject: Reference }) {
  const quotas = usePoint<List<Quota>>("quotas", {});
  const isSubject = ({ uid, kind, namespace, name }: Quota) =>
    subject.uid
      ? uid === subject.uid
      : kind === subject.kind && name === subject.name && (namespace ?? "") === (subject.namespace ?? "");
  const quota = quotas.data?.items.find(isSubject);
  return (
    <>
      <Panel id="quota" title="Figures" of={quotas}>
        {() => (quota ? <Figures quota={quota} /> : <Empty>It does not exist at this point.</Empty>)}
      </Panel>
      {quota && (
        <Panel id="quotas" title="Its place in the tree" of={quotas}>
          {({ items }) => <QuotaTable branches={quotaTree(items, isSubject)} />}
        </Panel>
      )}
      <History subject={subject} />
    </>
  );
}
