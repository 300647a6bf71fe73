// Follows the end of a cluster's log, and notices when the server falls silent.
import { useEffect, useState } from "preact/hooks";
import type { Totals } from "../api/types";
import { type Loaded, useRequest } from "../api/use_request";

const POLL_MILLIS = 1500;
const SILENT_AFTER_MILLIS = 6000;

export interface Head extends Loaded<Totals> {
  /** What was last heard can no longer pass for the present. */
  silent: boolean;
}

export function useHead(cluster: string): Head {
  const [tick, setTick] = useState(0);
  useEffect(() => {
    const advance = () => {
      if (!document.hidden) setTick(Date.now());
    };
    const timer = setInterval(advance, POLL_MILLIS);
    document.addEventListener("visibilitychange", advance);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", advance);
    };
  }, []);
  const head = useRequest<Totals>({
    route: "cluster",
    parameters: { cluster },
    key: cluster,
    version: String(tick),
    patienceMillis: SILENT_AFTER_MILLIS,
  });
  return { ...head, silent: head.error !== undefined || tick - (head.receivedAt ?? tick) > SILENT_AFTER_MILLIS };
}
