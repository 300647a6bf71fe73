// The cluster, point and period that every page is under, and requests within them.
import { createContext } from "preact";
import { useContext, useRef } from "preact/hooks";
import { type Parameters, queryText } from "../api/client";
import type { Timeline, Totals } from "../api/types";
import { type Loaded, type Request, useRequest } from "../api/use_request";
import { isGpu } from "../format/amounts";
import { millisOf } from "../format/time";
import { type Period, periodOf, periodParameters } from "./period";
import type { Place } from "./place";

const CHART_SAMPLES = 480;
const AGEING_MILLIS = 5000;

interface Frame {
  place: Place;
  cluster: string;
  /** The totals at the log's end. */
  head: Totals;
  logEnd: number;
  /** As the server takes it. Undefined when the console is live. */
  at: string | undefined;
  /** The totals at the point. */
  moment: Loaded<Totals>;
  pointTime: number | undefined;
  period: Period;
  /** These change when what ends with the log may have, and when anything may have. */
  versions: { live: string; past: string };
}

export interface Scope extends Frame {
  /** Of the node, on a node's page. */
  timeline: Loaded<Timeline>;
  resource: string;
}

export const ScopeContext = createContext<Scope | undefined>(undefined);

export function useScope(): Scope {
  const scope = useContext(ScopeContext);
  if (!scope) throw new Error("A page needs a scope.");
  return scope;
}

function versionsOf(head: Totals): Frame["versions"] {
  // Findings and waits grow older without any event.
  const ages = head.currentAsOf !== head.time || !head.synced || head.findings > 0;
  const past = `${head.logId} ${String(head.synced)}`;
  return { past, live: `${past} ${head.seq} ${ages ? Math.floor(Date.now() / AGEING_MILLIS) : 0}` };
}

/** Whether events that are still to come may fall before `time`. */
const isOpenEnded = (head: Totals, time: number | undefined) => time === undefined || time > (millisOf(head.time) ?? 0);

function useFrame(place: Place, cluster: string, head: Totals): Frame {
  const at = place.at ?? place.to;
  const versions = versionsOf(head);
  const askedTime = millisOf(at);
  const past = useRequest<Totals>({
    route: "cluster",
    parameters: { cluster, at },
    key: at ?? "",
    version: askedTime !== undefined && isOpenEnded(head, askedTime) ? versions.live : versions.past,
    held: !at,
  });
  const moment = at ? past : { data: head, loading: false, behind: false };
  // Rounded up, since log times have microseconds and the last event must be inside.
  const logEnd = Math.max(millisOf(head.time) ?? 0, millisOf(head.currentAsOf) ?? 0) + 1;
  const pointTime = at ? (askedTime ?? millisOf(past.data?.time)) : logEnd;
  const beforeLog = at !== undefined && past.data?.seq === 0;
  const period = beforeLog ? { key: "log" } : periodOf(place, logEnd, at ? pointTime : undefined);
  return { place, cluster, head, logEnd, at, moment, pointTime, period, versions };
}

function periodRequest({ cluster, period, head, versions }: Frame, route: string, parameters: Parameters): Request {
  return {
    route,
    parameters: { cluster, ...periodParameters(period), ...parameters },
    key: `${route} ${period.key} ${queryText(parameters)}`,
    version: isOpenEnded(head, period.to) ? versions.live : versions.past,
  };
}

// The server keeps a past point that it has worked out, so only the first request for one should have to.
const awaitsPoint = ({ moment }: Frame) => moment.loading;

/** Chosen once, so that it stays when the GPUs go. */
function useDefaultResource(head: Totals, timeline: Timeline | undefined): string {
  const chosen = useRef<string>();
  const names = Object.keys({ ...head.allocatable, ...head.requested, ...head.waiting, ...timeline?.resources });
  chosen.current ??= names.find((name) => name.endsWith("/gpu")) ?? names.find(isGpu);
  if (timeline && names.length > 0) chosen.current ??= "cpu";
  return chosen.current ?? "cpu";
}

export function useNewScope(place: Place, cluster: string, head: Totals): Scope {
  const frame = useFrame(place, cluster, head);
  const node = !place.page && place.kind === "Node" ? place.name : undefined;
  const timeline = useRequest<Timeline>({
    ...periodRequest(frame, "timeline", { only: "resources", samples: CHART_SAMPLES, node }),
    held: frame.pointTime === undefined && frame.moment.loading,
  });
  const resource = useDefaultResource(head, timeline.data);
  return { ...frame, timeline, resource: place.resource ?? resource };
}

/** About the point. */
export function usePoint<Reply>(route: string, parameters: Parameters): Loaded<Reply> {
  const scope = useScope();
  const { cluster, at, head, pointTime, versions } = scope;
  return useRequest({
    route,
    parameters: { cluster, at, ...parameters },
    key: `${route} ${queryText({ at, ...parameters })}`,
    version: isOpenEnded(head, pointTime) ? versions.live : versions.past,
    held: awaitsPoint(scope),
  });
}

/** About the period. It also waits for the point, if `parameters` has an `at`. */
export function usePeriod<Reply>(route: string, parameters: Parameters, held = false): Loaded<Reply> {
  const scope = useScope();
  const needsPoint = parameters.at !== undefined || scope.pointTime === undefined;
  return useRequest({ ...periodRequest(scope, route, parameters), held: held || (needsPoint && awaitsPoint(scope)) });
}

interface LogOptions {
  held?: boolean;
  /** Parameters that only spare the server work, and do not change the answer. */
  unkeyed?: Parameters;
}

/** About the log up to its end, whatever the period. It also waits for the point, if `parameters` has an `at`. */
export function useLog<Reply>(
  route: string,
  parameters: Parameters,
  { held = false, unkeyed }: LogOptions = {},
): Loaded<Reply> {
  const scope = useScope();
  return useRequest({
    route,
    parameters: { cluster: scope.cluster, ...unkeyed, ...parameters },
    key: `${route} ${queryText(parameters)}`,
    version: scope.versions.live,
    held: held || (parameters.at !== undefined && awaitsPoint(scope)),
  });
}
