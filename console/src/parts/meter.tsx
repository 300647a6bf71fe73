// How much of something is taken.
import { amountText } from "../format/amounts";

interface MeterProps {
  resource: string;
  used: number | undefined;
  of: number | undefined;
  /** The tone of the bar, if `used` passes `of`. */
  over?: "bad" | "warn";
}

export function Meter({ resource, used = 0, of = 0, over }: MeterProps) {
  if (used === 0 && of === 0) return <>–</>;
  return (
    <span class={`meter ${used > of ? (over ?? "") : ""}`}>
      <span class="figures">
        {amountText(resource, used)} / {amountText(resource, of)}
      </span>
      <span class="track">
        <span style={{ width: `${Math.min((100 * used) / of, 100)}%` }} />
      </span>
    </span>
  );
}
