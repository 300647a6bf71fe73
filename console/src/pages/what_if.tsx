// The period again, with other nodes or another policy.
import { useState } from "preact/hooks";
import type { Simulation, SimulationResult, SimulationSums } from "../api/types";
import { useRequest } from "../api/use_request";
import { numberText, percentText } from "../format/amounts";
import { dateAndClock, lengthText, millisOf } from "../format/time";
import { Options } from "../parts/filters";
import { Blindness, Panel } from "../parts/panel";
import { type Column, Table } from "../parts/table";
import { periodParameters } from "../state/period";
import { change } from "../state/place";
import { useScope } from "../state/scope";

const PATIENCE_MILLIS = 30 * 60_000;

const RUNS = [
  ["recorded", "Recorded"],
  ["unchanged", "Simulated as is"],
  ["simulated", "With changes"],
] as const;

interface Line {
  name: string;
  textOf: (result: SimulationResult) => string;
}

const TOTALS: Line[] = [
  { name: "Nodes", textOf: (of) => numberText(of.nodes) },
  { name: "Jobs", textOf: (of) => numberText(of.jobs) },
  { name: "Never started", textOf: (of) => numberText(of.neverStarted) },
  { name: "Median wait", textOf: (of) => lengthText(of.waits.p50) },
  { name: "95th percentile wait", textOf: (of) => lengthText(of.waits.p95) },
  { name: "Longest wait", textOf: (of) => lengthText(of.waits.max) },
  { name: "GPU-hours", textOf: (of) => numberText(of.gpuHours) },
  { name: "GPU utilisation", textOf: (of) => percentText(of.utilization) },
  { name: "CPU utilisation", textOf: (of) => percentText(of.cpuUtilization) },
];

function waitsByGroup(
  simulation: Simulation,
  groupsOf: (result: SimulationResult) => [string, SimulationSums][],
): Line[] {
  const names = new Set(RUNS.flatMap(([run]) => groupsOf(simulation[run]).map(([name]) => name)));
  return [...names].map((name) => ({
    name,
    textOf(result) {
      const sums = new Map(groupsOf(result)).get(name);
      if (!sums) return "–";
      const never = sums.neverStarted > 0 ? `, ${numberText(sums.neverStarted)} never started` : "";
      return `${lengthText(sums.waits.p50)} / ${lengthText(sums.waits.p95)}${never}`;
    },
  }));
}

function Comparison({ title, lines, of }: { title: string; lines: Line[]; of: Simulation }) {
  const columns: Column<Line>[] = [
    { title, class: "main", cell: (line) => line.name },
    ...RUNS.map(
      ([run, heading]): Column<Line> => ({ title: heading, class: "number", cell: (line) => line.textOf(of[run]) }),
    ),
  ];
  return <Table columns={columns} rows={lines} keyOf={(line) => line.name} />;
}

function Results({ of }: { of: Simulation }) {
  const byQueue = waitsByGroup(of, ({ byQueue }) =>
    byQueue.map((sums) => [[sums.queueNamespace, sums.queue ?? "(none)"].filter(Boolean).join("/"), sums]),
  );
  const bySize = waitsByGroup(of, ({ bySize }) => bySize.map((sums) => [numberText(sums.gpus), sums]));
  return (
    <>
      <Blindness of={of} />
      <p class="notice">{of.reproduction.message}</p>
      <Comparison title="In all" lines={TOTALS} of={of} />
      <h3>Median and 95th percentile wait, by queue</h3>
      <Comparison title="Queue" lines={byQueue} of={of} />
      <h3>Median and 95th percentile wait, by size</h3>
      <Comparison title="GPUs" lines={bySize} of={of} />
      <h3>Not modelled</h3>
      <ul id="not-modelled" class="lines">
        {of.notModelled.map(({ code, message }) => (
          <li key={code}>{message}</li>
        ))}
      </ul>
    </>
  );
}

function Outcome({ round }: { round: number }) {
  const { cluster, place, period, timeline } = useScope();
  const { nodes, packing, patience } = place;
  const { from, to } = periodParameters(period);
  // No time before the log's start is one at which it can begin.
  const beginsWithLog = (millisOf(timeline.data?.from) ?? 0) > (period.from ?? 0);
  const simulation = useRequest<Simulation>({
    route: "simulate",
    parameters: {
      cluster,
      from: beginsWithLog ? undefined : from,
      to,
      nodes: nodes?.split(";").map((one) => one.trim()),
      packing,
      patience,
    },
    key: JSON.stringify([period.key, nodes, packing, patience, round]),
    version: "",
    held: timeline.loading,
    patienceMillis: PATIENCE_MILLIS,
  });
  const { data } = simulation;
  const note = data?.from && data.to && `${dateAndClock(data.from)} to ${dateAndClock(data.to)} UTC`;
  return (
    <Panel id="simulation" title="Result" note={note} of={simulation}>
      {(reply) => <Results of={reply} />}
    </Panel>
  );
}

export function WhatIfPage() {
  const { place, head } = useScope();
  const [round, setRound] = useState(0);
  function submit(event: SubmitEvent) {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    const text = (name: string) => (fields.get(name) as string).trim();
    change({ nodes: text("nodes"), packing: text("packing"), patience: text("patience"), run: "true" });
    setRound(round + 1);
  }
  return (
    <>
      <form id="what-if" class="panel" onSubmit={submit}>
        <p class="empty">
          Submits the period's jobs again, lets each run as long as it did, and places them with reckon's planner.
        </p>
        <div class="filters">
          <label class="grows">
            How many nodes
            <input
              key={place.nodes}
              name="nodes"
              defaultValue={place.nodes}
              placeholder={`${head.nodes.total + 2}, or pool=gpu:12; pool=cpu:4`}
              autocomplete="off"
            />
          </label>
          <label>
            Packing
            <PackingChoice key={place.packing} initial={place.packing ?? ""} />
          </label>
          <label>
            Hold room for a gang after
            <input
              key={place.patience}
              name="patience"
              defaultValue={place.patience}
              placeholder="12h, or never"
              autocomplete="off"
            />
          </label>
          <button class="primary">Simulate</button>
        </div>
      </form>
      {place.run && <Outcome round={round} />}
    </>
  );
}

function PackingChoice({ initial }: { initial: string }) {
  const [value, setValue] = useState(initial);
  return (
    <select name="packing" value={value} onChange={(event) => setValue(event.currentTarget.value)}>
      <Options
        choices={[
          ["", "Default"],
          ["first", "First node that fits"],
          ["tight", "Tightest fit"],
        ]}
      />
    </select>
  );
}
