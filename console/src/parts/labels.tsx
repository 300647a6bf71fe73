// An object's labels, each a link to all that have it.
import type { Labels } from "../api/types";
import { PageLink } from "./links";

export const LabelLinks = ({ page, labels }: { page: string; labels: Labels }) => (
  <p class="labels">
    {Object.entries(labels).map(([key, value]) => (
      <PageLink key={key} to={{ page, labelSelector: `${key}=${value}` }}>
        {key}={value}
      </PageLink>
    ))}
  </p>
);
