// The console's state is its URL.
import { useEffect, useState } from "preact/hooks";
import { queryText } from "../api/client";
import type { Reference } from "../api/types";

export type Place = Readonly<Partial<Record<string, string>>>;

/** What every page shares. */
const SCOPE_KEYS = ["cluster", "last", "from", "to", "at", "resource"];
const MOVED = "reckon-moved";

export const currentPlace = (): Place => Object.fromEntries(new URLSearchParams(location.search));
export const hrefOf = (place: Place) => `${location.pathname}?${queryText(place)}`.replace(/\?$/, "");

/** Another page, in the same cluster and at the same time. */
export const pagePlace = (here: Place, page: Place): Place => ({
  ...Object.fromEntries(SCOPE_KEYS.map((key) => [key, here[key]])),
  ...page,
});

export const objectPage = ({ kind, apiGroup, namespace, name, uid, boundAt }: Reference): Place => ({
  kind: apiGroup ? `${kind}.${apiGroup}` : kind,
  namespace: namespace ?? undefined,
  name,
  uid: uid ?? undefined,
  boundAt,
});

/** With `replace`, Back passes over the place that is left. */
export function goTo(place: Place, replace = false) {
  const href = hrefOf(place);
  if (href === hrefOf(currentPlace())) return;
  history[replace ? "replaceState" : "pushState"](null, "", href);
  dispatchEvent(new Event(MOVED));
}

export const change = (changes: Place, replace = false) => goTo({ ...currentPlace(), ...changes }, replace);

export function usePlace(): Place {
  const [place, setPlace] = useState(currentPlace);
  useEffect(() => {
    const read = () => setPlace(currentPlace());
    for (const type of [MOVED, "popstate"]) addEventListener(type, read);
    return () => {
      for (const type of [MOVED, "popstate"]) removeEventListener(type, read);
    };
  }, []);
  return place;
}
