// The whole life of one job or pod, whatever the period.
import { useState } from "preact/hooks";
import type { Found } from "../../api/types";
import type { Loaded } from "../../api/use_request";
import { periodParameters } from "../../state/period";
import { useLog, useScope } from "../../state/scope";

/** It looks from the period's start on, and only then through the whole log. Null if that has nothing either. */
export function useLife<Row>(
  rows: "jobs" | "pods",
  uid: string | null | undefined,
  awaitsUid: boolean,
): Loaded<Row | null> {
  const { at, period } = useScope();
  const [start] = useState(periodParameters(period).from);
  const [wholeLog, setWholeLog] = useState(false);
  const from = wholeLog ? "0" : start;
  const found = useLog<Found<Row>>(`search/${rows}`, { uid: uid ?? "", at, from, clamp: true }, { held: !uid });
  if (!uid) return { data: awaitsUid ? undefined : null, loading: awaitsUid, behind: false };
  const [row] = found.data?.items ?? [];
  const looksFurther = !found.loading && found.data !== undefined && !row && from !== "0";
  if (looksFurther) setWholeLog(true);
  const loading = found.loading || looksFurther;
  return { ...found, loading, data: row ?? (loading || !found.data ? undefined : null) };
}
