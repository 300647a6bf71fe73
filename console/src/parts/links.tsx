// Links within the console. Each is a real anchor, so it can be copied or opened in a new tab.
import { type ComponentChildren, Fragment } from "preact";
import type { Reference } from "../api/types";
import { dateAndClock } from "../format/time";
import { goTo, hrefOf, objectPage, pagePlace, type Place } from "../state/place";
import { useScope } from "../state/scope";

interface LinkProps {
  to: Place;
  children: ComponentChildren;
  class?: string;
  title?: string;
  current?: boolean;
}

export function Link({ to, current, ...rest }: LinkProps) {
  function follow(event: MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    goTo(to);
  }
  return <a href={hrefOf(to)} onClick={follow} aria-current={current ? "page" : undefined} {...rest} />;
}

/** To another page at the same time. */
export const PageLink = ({ to, ...rest }: LinkProps) => <Link to={pagePlace(useScope().place, to)} {...rest} />;

/** To this page, with some changes. */
export const ChangeLink = ({ to, ...rest }: LinkProps) => <Link to={{ ...useScope().place, ...to }} {...rest} />;

export const fullName = ({ namespace, name }: Reference) => (namespace ? `${namespace}/${name}` : name);

export const ObjectLink = ({ to, children }: { to: Reference; children?: ComponentChildren }) => (
  <PageLink to={objectPage(to)} class="name">
    {children ?? to.name}
  </PageLink>
);

interface OnNode {
  node: string | null;
  boundAt?: string | null;
}

export const referenceToNode = ({ node, boundAt }: OnNode): Reference => ({
  kind: "Node",
  name: node ?? "",
  boundAt: boundAt ?? undefined,
});

export const NodeLink = ({ of }: { of: OnNode }) => (of.node ? <ObjectLink to={referenceToNode(of)} /> : <>–</>);

/** To the jobs or pods of a namespace or queue. */
export function FilterLink({ page, by, value }: { page: string; by: string; value: string | null | undefined }) {
  if (!value) return <>–</>;
  return (
    <PageLink to={{ page, [by]: value }} class="name quiet">
      {value}
    </PageLink>
  );
}

export const ObjectLinks = ({ to }: { to: Reference[] }) => (
  <>
    {to.map((object, index) => (
      <Fragment key={object.uid ?? object.name}>
        {index > 0 && ", "}
        {object.kind} <ObjectLink to={object}>{fullName(object)}</ObjectLink>
      </Fragment>
    ))}
  </>
);

/** Moves the point to a time. */
export function TimeLink({ time }: { time: string | null }) {
  if (!time) return <>–</>;
  return (
    <ChangeLink to={{ at: time }} class="time" title="Go to this point">
      {dateAndClock(time)}
    </ChangeLink>
  );
}
