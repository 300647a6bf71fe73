// Who used what in the period.
import type { Usage, UsageItem } from "../api/types";
import { StackedBars } from "../chart/stacked_bars";
import { isGpu, numberText, percentText } from "../format/amounts";
import { downloadCsv } from "../format/csv";
import { dateOf, lengthText } from "../format/time";
import { ChoiceFilter, Filters, TextFilter } from "../parts/filters";
import { PageLink } from "../parts/links";
import { Blindness, Empty, Panel } from "../parts/panel";
import { type Column, Pager, Table, usePaging } from "../parts/table";
import type { Place } from "../state/place";
import { usePeriod, useScope } from "../state/scope";
import { barsOf, csvOf, groupName, type Measure, MEASURES, stepFor } from "./usage_figures";

/** The search that finds a group's jobs or pods, if there is one. */
function searchFor({ group }: UsageItem, by: string): Place | undefined {
  const value = group[by];
  if (typeof value !== "string" || by === "gpus") return undefined;
  if (by.startsWith("label:")) return { page: "pods", labelSelector: `${by.slice("label:".length)}=${value}` };
  return { page: "jobs", namespace: group.queueNamespace?.toString(), [by]: value };
}

function columnsOf(by: string, measure: Measure, allocatable: number): Column<UsageItem>[] {
  const name = (item: UsageItem) => {
    const to = searchFor(item, by);
    return to ? (
      <PageLink to={to} class="name">
        {groupName(item)}
      </PageLink>
    ) : (
      groupName(item)
    );
  };
  const figure = (title: string, cell: (item: UsageItem) => string): Column<UsageItem> => ({
    title,
    class: "number",
    cell,
  });
  return [
    { title: "Group", class: "main", cell: name },
    figure(measure.unit, (item) => numberText(measure.hours(item))),
    figure("Of allocatable", (item) => percentText(allocatable > 0 ? measure.hours(item) / allocatable : null)),
    figure("Peak", (item) => numberText(measure.peak(item))),
    figure("Started", (item) => numberText(item.waits.count)),
    figure("Median wait", (item) => lengthText(item.waits.p50)),
    figure("95th percentile", (item) => lengthText(item.waits.p95)),
    figure("Longest wait", (item) => lengthText(item.waits.max)),
  ];
}

function measureOf(asked: string | undefined, resource: string, totals: Usage | undefined): Measure {
  const hasGpus = isGpu(resource) || totals?.steps[0]?.allocatable.gpuHours;
  return Object.entries(MEASURES).find(([name]) => name === asked)?.[1] ?? (hasGpus ? MEASURES.gpu : MEASURES.cpu);
}

export function UsagePage() {
  const { place, resource, cluster } = useScope();
  const label = place.label?.trim();
  const by = label ? `label:${label}` : (place.by ?? "namespace");
  const paging = usePaging("");
  const totals = usePeriod<Usage>("usage", { by });
  const step = place.step ?? (totals.data && stepFor(totals.data));
  const stepped = usePeriod<Usage>("usage", { by, step }, totals.loading);
  const measure = measureOf(place.measure, resource, totals.data);
  const ranked = totals.data?.items.toSorted((a, b) => measure.hours(b) - measure.hours(a)) ?? [];

  const filters = (
    <Filters>
      <ChoiceFilter
        name="by"
        label="Team is the"
        none="Namespace"
        choices={[
          ["queue", "Queue"],
          ["gpus", "Job's size in GPUs"],
        ]}
      />
      <TextFilter name="label" label="Or this label of its pods" example="team" />
      <ChoiceFilter
        name="measure"
        label="Measure"
        none="Automatic"
        choices={Object.entries(MEASURES).map(([name, { unit }]) => [name, unit] as const)}
      />
      <ChoiceFilter name="step" label="Step" none="Automatic" choices={["1h", "1d", "1w"]} />
    </Filters>
  );
  const file = stepped.loading || stepped.error ? undefined : stepped.data;
  const download = (
    <button
      id="download"
      type="button"
      disabled={!file}
      onClick={() => file && downloadCsv(`usage-${cluster}-${dateOf(file.from ?? 0)}.csv`, csvOf(file, by))}
    >
      Download CSV
    </button>
  );
  return (
    <>
      <Panel
        id="usage"
        title={`Requested ${measure.unit}`}
        note={step && `in steps of ${step}`}
        tools={download}
        filters={filters}
        of={stepped}
      >
        {(usage) => (
          <>
            <Blindness of={usage} />
            {usage.items.length > 0 ? (
              <StackedBars {...barsOf(usage, ranked.map(groupName), measure)} unit={measure.unit} />
            ) : (
              <Empty>Nothing ran in this period.</Empty>
            )}
          </>
        )}
      </Panel>
      <Panel id="usage-totals" title="The whole period" of={totals}>
        {({ steps: [whole] }) => (
          <>
            <Table
              columns={columnsOf(by, measure, whole ? measure.hours(whole.allocatable) : 0)}
              rows={ranked.slice(paging.offset, paging.offset + paging.limit)}
              keyOf={(item) => JSON.stringify(item.group)}
            />
            <Pager paging={paging} total={ranked.length} />
          </>
        )}
      </Panel>
    </>
  );
}
