// A pod knows its node only by name. This finds the node that had the name then, and goes on to its page.
import { useEffect } from "preact/hooks";
import type { Incarnation, List, Reference } from "../../api/types";
import { Panel } from "../../parts/panel";
import { change } from "../../state/place";
import { useLog } from "../../state/scope";
import { nameParameters } from "./explanation";

/** Undefined if the log cannot tell. `namesakes` are in order, the oldest first. */
function uidAt(namesakes: Incarnation[], millis: number): string | undefined {
  for (const { uid, versions } of namesakes) {
    const [last, before] = versions.toReversed();
    if (last?.type === "DELETED" && Date.parse(last.time) < millis) continue;
    // An inferred deletion happened at some time after the version before it.
    const unsure = last?.inferredFrom && before && Date.parse(before.time) < millis;
    return unsure ? undefined : (uid ?? undefined);
  }
  return undefined;
}

export function NodeOfPod({ subject }: { subject: Reference }) {
  const history = useLog<List<Incarnation>>("history", { ...nameParameters(subject), limit: 2 });
  const answered = !history.loading && !history.error?.mayPass;
  const uid = uidAt(history.data?.items ?? [], Date.parse(subject.boundAt ?? ""));
  useEffect(() => {
    if (answered) change({ uid, boundAt: undefined }, true);
  }, [answered, uid]);
  return (
    <Panel id="node-of-pod" title="Finding the pod's node" of={{ ...history, loading: history.loading || answered }}>
      {() => null}
    </Panel>
  );
}
