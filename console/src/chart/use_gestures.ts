// What a pointer does on the chart: a click chooses the point, and a drag moves it, selects a period, or pans.
import { useState } from "preact/hooks";
import { END_PIXELS } from "./draw_capacity";

const SLOP_PIXELS = 5;

/** `from` and `to` are shares of the plot's width. */
export interface Drag {
  kind: "point" | "select" | "pan";
  from: number;
  to: number;
}

interface Actions {
  movePoint: (share: number) => void;
  choosePoint: (share: number) => void;
  finish: (drag: Drag) => void;
}

function kindOf({ target, pointerType }: PointerEvent): Drag["kind"] {
  const inside = (selector: string) => target instanceof Element && target.closest(selector);
  return inside(".cursor") ? "point" : inside(".time-axis") || pointerType === "touch" ? "pan" : "select";
}

export function useGestures({ movePoint, choosePoint, finish }: Actions) {
  const [press, setPress] = useState<Drag & { moved: boolean }>();
  const [hover, setHover] = useState<number>();

  function measure(event: PointerEvent) {
    const { left, width } = (event.currentTarget as Element).getBoundingClientRect();
    return { share: Math.min(Math.max((event.clientX - left) / (width - END_PIXELS), 0), 1), width };
  }

  const handlers = {
    onPointerDown(event: PointerEvent) {
      if (event.button !== 0) return;
      const { share } = measure(event);
      setPress({ kind: kindOf(event), from: share, to: share, moved: false });
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
    },
    onPointerMove(event: PointerEvent) {
      const { share, width } = measure(event);
      setHover(press || event.pointerType === "touch" ? undefined : share);
      if (!press || (!press.moved && Math.abs(share - press.from) * width < SLOP_PIXELS)) return;
      setPress({ ...press, to: share, moved: true });
      // A finger may still turn out to scroll the page.
      if (
        press.kind === "point" &&
        Math.abs(share - press.from) * width >= (event.pointerType === "touch" ? 4 * SLOP_PIXELS : 0)
      )
        movePoint(share);
    },
    onPointerUp(event: PointerEvent) {
      setPress(undefined);
      if (!press) return;
      const { share } = measure(event);
      if (press.moved && press.kind !== "point") finish({ ...press, to: share });
      else if (press.moved || press.kind !== "point") choosePoint(share);
    },
    // The browser has taken the gesture for scrolling.
    onPointerCancel: () => setPress(undefined),
    onPointerLeave: () => setHover(undefined),
  };
  return { handlers, drag: press?.moved ? press : undefined, hover };
}
