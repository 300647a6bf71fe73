// Signs in, reaches the cluster, and shows the page that the URL names.
import { useEffect, useRef, useState } from "preact/hooks";
import { storedToken, storeToken } from "../api/token";
import type { Totals } from "../api/types";
import { TimePanel } from "../chart/time_panel";
import { pageOf } from "../pages/pages";
import { sentenceOf } from "../parts/panel";
import { type Head, useHead } from "../state/head";
import { type Place, usePlace } from "../state/place";
import { ScopeContext, useNewScope } from "../state/scope";
import { Header } from "./header";
import { Notices } from "./notices";
import { SignIn } from "./sign_in";
import { TimeBar } from "./time_bar";

interface ClusterProps {
  place: Place;
  cluster: string;
}

function Pages({ place, cluster, head, totals }: ClusterProps & { head: Head; totals: Totals }) {
  const scope = useNewScope(place, cluster, totals);
  const page = pageOf(place);
  const heading = useRef<HTMLHeadingElement>(null);
  const shownKey = useRef(page.key);
  useEffect(() => {
    document.title = `${page.title} · reckon`;
    if (shownKey.current !== page.key) heading.current?.focus();
    shownKey.current = page.key;
  }, [page.key, page.title]);

  const pointIsUsable = !scope.moment.error || scope.moment.data !== undefined;
  return (
    <ScopeContext.Provider value={scope}>
      <TimeBar silent={head.silent} />
      <main class={`${page.name} ${head.silent ? "silent" : ""}`}>
        <h1 ref={heading} tabIndex={-1}>
          {page.kind && <span class="kind">{page.kind} </span>}
          {page.title}
        </h1>
        <Notices head={head} />
        {totals.seq > 0 && <TimePanel node={page.name === "node" ? place.name : undefined} />}
        {totals.seq > 0 && pointIsUsable && (
          <div class="page" key={page.key}>
            {page.content}
          </div>
        )}
      </main>
    </ScopeContext.Provider>
  );
}

function Cluster({ place, cluster, onToken }: ClusterProps & { onToken: (token: string | undefined) => void }) {
  const head = useHead(cluster);
  const { data, error } = head;
  const signedIn = storedToken() !== undefined;
  // Without a token, 403 is about the Unix user or the origin, which no token mends.
  if (error?.status === 401 || (error?.status === 403 && signedIn))
    return <SignIn refused={signedIn ? error.status : undefined} onToken={onToken} />;
  return (
    <>
      <Header place={place} cluster={cluster} signOut={signedIn ? () => onToken(undefined) : undefined} />
      {data ? (
        <Pages place={place} cluster={cluster} head={head} totals={data} />
      ) : (
        <main aria-busy={!error}>
          <p class={`notice ${error ? "bad" : ""}`} role="status">
            {error ? sentenceOf(error.message) : "Loading…"} {error?.mayPass && "The console keeps trying."}
          </p>
        </main>
      )}
    </>
  );
}

export function App() {
  const place = usePlace();
  const [signIns, setSignIns] = useState(0);
  const cluster = place.cluster ?? "default";
  function setToken(token: string | undefined) {
    storeToken(token);
    setSignIns(signIns + 1);
  }
  // Nothing that was loaded for one cluster or token is shown for another.
  return <Cluster key={`${signIns} ${cluster}`} place={place} cluster={cluster} onToken={setToken} />;
}
