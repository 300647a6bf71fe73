// A row's stretches of waiting and running, on a scale that the rows of a table share.
import type { Job, Pod, Stretch } from "../api/types";
import { dateAndClock, lengthText } from "../format/time";
import type { Span } from "../state/period";
import { useScope } from "../state/scope";
import { toneOf } from "./badge";
import type { Column } from "./table";

export interface Life {
  stretches: Stretch[];
  end?: { time: string; word: string };
}

export function lifeOfJob({ stretches, endedAt, deletedAt, outcome }: Job): Life {
  const time = endedAt ?? deletedAt;
  return { stretches, end: time ? { time, word: outcome } : undefined };
}

export function lifeOfPod({ createdAt, boundAt, endedAt, waitSeconds, runSeconds, cause, outcome }: Pod): Life {
  const stretch = (state: Stretch["state"], from: string, seconds: number): Stretch[] => [
    { state, from, to: new Date(Date.parse(from) + 1000 * seconds).toISOString() },
  ];
  return {
    stretches: [
      ...(waitSeconds > 0 ? stretch("Waiting", createdAt, waitSeconds) : []),
      ...(boundAt ? stretch("Running", boundAt, runSeconds ?? 0) : []),
    ],
    end: endedAt ? { time: endedAt, word: cause ?? outcome } : undefined,
  };
}

export const secondsOf = ({ from, to }: Stretch) => (Date.parse(to) - Date.parse(from)) / 1000;

export function spanOfLives(lives: Life[], notBefore = 0): Span {
  const times = lives.flatMap(({ stretches, end }) => [stretches[0]?.from, stretches.at(-1)?.to, end?.time]);
  const millis = times.flatMap((time) => (time ? Math.max(Date.parse(time), notBefore) : []));
  const from = millis.length > 0 ? Math.min(...millis) : notBefore;
  return { from, to: Math.max(...millis, from + 1000) };
}

export function Lifeline({ life: { stretches, end }, span }: { life: Life; span: Span }) {
  const { at, pointTime = 0 } = useScope();
  const percent = (millis: number) => Math.min(Math.max((100 * (millis - span.from)) / (span.to - span.from), 0), 100);
  const told = (stretch: Stretch) =>
    `${stretch.state} for ${lengthText(secondsOf(stretch))} from ${dateAndClock(stretch.from)}`;
  return (
    <span class="lifeline" role="img" aria-label={[...stretches.map(told), end?.word].join(". ")}>
      {stretches.map((stretch) => {
        const [left, right] = [percent(Date.parse(stretch.from)), percent(Date.parse(stretch.to))];
        const style = { left: `${left}%`, width: `${right - left}%` };
        return (
          <span
            key={stretch.state + stretch.from}
            class={stretch.state.toLowerCase()}
            style={style}
            title={told(stretch)}
          />
        );
      })}
      {end && (
        <span
          class={`end ${toneOf(end.word)}`}
          style={{ left: `${percent(Date.parse(end.time))}%` }}
          title={`${end.word} at ${dateAndClock(end.time)}`}
        />
      )}
      {at && pointTime >= span.from && pointTime <= span.to && (
        <span class="point" style={{ left: `${percent(pointTime)}%` }} />
      )}
    </span>
  );
}

/** It spans the rows' lives, but nothing before `notBefore`. */
export function lifelineColumn<Row>(rows: Row[], lifeOf: (row: Row) => Life, notBefore?: number): Column<Row> {
  const span = spanOfLives(rows.map(lifeOf), notBefore);
  return {
    title: `Waiting and running, over ${lengthText((span.to - span.from) / 1000)}`,
    class: "wide",
    cell: (row) => <Lifeline life={lifeOf(row)} span={span} />,
  };
}
