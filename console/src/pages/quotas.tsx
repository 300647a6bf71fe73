// The quotas at the point, as a tree.
import type { List, Quota } from "../api/types";
import { amountText, counted, numberText } from "../format/amounts";
import { Badge } from "../parts/badge";
import { Filters, TextFilter } from "../parts/filters";
import { fullName, ObjectLink } from "../parts/links";
import { Meter } from "../parts/meter";
import { Empty, Panel } from "../parts/panel";
import { type Column, Pager, Table, usePaging } from "../parts/table";
import { usePoint, useScope } from "../state/scope";
import { type Branch, quotaTree } from "./quota_tree";

const INDENT_PIXELS = 20;

/** One with no share of its own has only what it uses. */
export function QuotaUse({ of, resource }: { of: Pick<Quota, "used" | "nominal">; resource: string }) {
  const [used, nominal] = [of.used[resource], of.nominal[resource]];
  if (nominal === undefined) return <>{used ? amountText(resource, used) : "–"}</>;
  return <Meter resource={resource} used={used} of={nominal} over="warn" />;
}

export const amountOrDash = (resource: string, amount: number | undefined) =>
  amount === undefined ? "–" : amountText(resource, amount);

const Name = ({ of: { kind, name, depth, quota } }: { of: Branch }) => (
  <span
    class={depth > 0 ? "branch" : ""}
    style={{ marginLeft: Math.max(depth - 1, 0) * INDENT_PIXELS }}
    data-depth={depth}
  >
    {quota ? <ObjectLink to={quota}>{fullName(quota)}</ObjectLink> : <span class="name">{name}</span>}{" "}
    <span class="note">{kind}</span> {quota?.stopped && <Badge word="Stopped" />}
  </span>
);

function columnsOf(resource: string): Column<Branch>[] {
  const usedOf = (of: string): Column<Branch> => ({
    title: `${of} used / nominal`,
    cell: ({ quota }) => (quota ? <QuotaUse of={quota} resource={of} /> : "–"),
  });
  return [
    { title: "Name", class: "main", cell: (branch) => <Name of={branch} /> },
    usedOf(resource),
    { title: "Borrowed", class: "number", cell: ({ quota }) => amountOrDash(resource, quota?.borrowed[resource]) },
    { title: "Limit", class: "number", cell: ({ quota }) => amountOrDash(resource, quota?.limit[resource]) },
    { title: "Jobs waiting", class: "number", cell: ({ quota }) => (quota ? numberText(quota.waiting) : "–") },
    ...["cpu", "memory"].filter((other) => other !== resource).map(usedOf),
  ];
}

export function QuotaTable({ branches }: { branches: Branch[] }) {
  const { resource } = useScope();
  const paging = usePaging("", 100);
  return (
    <>
      <Table
        columns={columnsOf(resource)}
        rows={branches.slice(paging.offset, paging.offset + paging.limit)}
        keyOf={(row) => row.key}
      />
      <Pager paging={paging} total={branches.length} />
    </>
  );
}

export function QuotasPage() {
  const words = (useScope().place.search ?? "").toLowerCase().split(" ");
  const quotas = usePoint<List<Quota>>("quotas", {});
  const matches = (quota: Quota) =>
    words.every((word) => `${quota.kind} ${fullName(quota)}`.toLowerCase().includes(word));
  const filters = (
    <Filters>
      <TextFilter name="search" label="Kind or name" />
    </Filters>
  );
  return (
    <Panel
      id="quotas"
      title={quotas.data ? counted(quotas.data.items.length, "quota") : "Quotas"}
      filters={filters}
      of={quotas}
    >
      {({ items }) => {
        if (items.length === 0)
          return <Empty>There is no queue of Kueue or Volcano, and no ResourceQuota, at this point.</Empty>;
        const branches = quotaTree(items, matches);
        return branches.length > 0 ? <QuotaTable branches={branches} /> : <Empty>No quota matches.</Empty>;
      }}
    </Panel>
  );
}
