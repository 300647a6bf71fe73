// The cluster, and the way to each page.
import type { List } from "../api/types";
import { useRequest } from "../api/use_request";
import { pageOf, TABS } from "../pages/pages";
import { Options } from "../parts/filters";
import { Link } from "../parts/links";
import { goTo, pagePlace, type Place } from "../state/place";

const CLUSTERS_LAST_MILLIS = 30_000;

interface HeaderProps {
  place: Place;
  cluster: string;
  signOut: (() => void) | undefined;
}

export function Header({ place, cluster, signOut }: HeaderProps) {
  const version = String(Math.floor(Date.now() / CLUSTERS_LAST_MILLIS));
  const clusters = useRequest<List<string>>({ route: "clusters", parameters: {}, key: "", version }).data?.items ?? [];
  const { tab } = pageOf(place);
  return (
    <header id="top">
      <Link to={{ cluster: place.cluster }} class="brand">
        reckon
      </Link>
      <select
        id="cluster"
        aria-label="Cluster"
        value={cluster}
        onChange={(event) => goTo({ cluster: event.currentTarget.value, page: place.page })}
      >
        <Options choices={[...new Set([...clusters, cluster])]} />
      </select>
      <nav aria-label="Pages">
        {TABS.map(({ name, title }, index) => (
          <Link key={name} to={pagePlace(place, { page: index === 0 ? undefined : name })} current={name === tab}>
            {title}
          </Link>
        ))}
      </nav>
      {signOut && (
        <button id="sign-out" type="button" onClick={signOut}>
          Sign out
        </button>
      )}
    </header>
  );
}
