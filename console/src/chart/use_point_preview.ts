// The point while it is being moved. A frame only moves the cursor; the URL and the server hear of it at a pause.
import { useEffect, useRef, useState } from "preact/hooks";
import { isoOf } from "../format/time";
import { change } from "../state/place";
import { useScope } from "../state/scope";

const PAUSE_MILLIS = 200;

export function usePointPreview() {
  const busy = useScope().moment.loading;
  const [time, setTime] = useState<number>();
  const [held, setHeld] = useState(false);
  // A drag is one step for Back.
  const recorded = useRef(false);

  function commit(millis: number, more: boolean) {
    change({ at: isoOf(millis) }, recorded.current);
    recorded.current = more;
    setTime(undefined);
  }

  useEffect(() => {
    // The server works on one point of a drag at a time.
    if (time === undefined || (held && busy)) return;
    const timer = setTimeout(() => commit(time, held), PAUSE_MILLIS);
    return () => clearTimeout(timer);
  }, [time, held, busy]);

  return {
    /** Undefined once the URL has it. */
    time,
    move(millis: number, dragging: boolean) {
      setTime(millis);
      setHeld(dragging);
    },
    drop(millis: number) {
      setHeld(false);
      commit(millis, false);
    },
  };
}
