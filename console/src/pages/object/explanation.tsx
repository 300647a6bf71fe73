// Where a job, pod or node stands at the point, and why.
import { Fragment } from "preact";
import type { Explanation, Reference } from "../../api/types";
import type { Loaded } from "../../api/use_request";
import { Badge } from "../../parts/badge";
import { ObjectLinks, TimeLink } from "../../parts/links";
import { Empty, Panel } from "../../parts/panel";
import { Sentence } from "../../parts/sentence";
import { usePoint, useScope } from "../../state/scope";

export const nameParameters = ({ kind, apiGroup, namespace, name }: Reference) => ({
  kind: apiGroup ? `${kind}.${apiGroup}` : kind,
  namespace: namespace ?? undefined,
  name,
});

export const useExplanation = (subject: Reference) =>
  usePoint<Explanation>("explain", { ...nameParameters(subject), uid: subject.uid ?? undefined });

const knownIn = (of: Explanation, related: Reference[]) => [of, ...of.causes.flatMap(({ about }) => about), ...related];

function Reasons({ of, related }: { of: Explanation; related: Reference[] }) {
  const { summary, causes } = of;
  const known = knownIn(of, related);
  const inSummary = (message: string) => summary.toLowerCase().includes(message.toLowerCase());
  const [decisive] = causes;
  return (
    <>
      <p class="summary">
        {decisive && inSummary(decisive.message) && <Badge word={decisive.code} />}{" "}
        <Sentence text={summary} known={known} />
      </p>
      <ul class="entries causes">
        {causes.map(({ code, message, about }, index) => {
          const unnamed = about.filter(({ name }) => !message.includes(name));
          const said = index === 0 && inSummary(message);
          if (said && unnamed.length === 0) return null;
          return (
            <li key={index}>
              {!said && (
                <>
                  <Badge word={code} /> <Sentence text={message} known={known} />
                </>
              )}
              {unnamed.length > 0 && (
                <p>
                  About <ObjectLinks to={unnamed} />
                </p>
              )}
            </li>
          );
        })}
      </ul>
    </>
  );
}

interface ExplanationProps {
  of: Loaded<Explanation>;
  /** Objects that it may mention. */
  related?: Reference[];
  /** When the subject is known to have existed. */
  existedAt?: string | null;
}

export function ExplanationPanel({ of, related = [], existedAt }: ExplanationProps) {
  const title = useScope().at ? "At this point" : "Now";
  const absent = of.error?.status === 404;
  return (
    <Panel<Explanation | null>
      id="explanation"
      title={title}
      of={absent ? { ...of, error: undefined, data: null } : of}
    >
      {(explanation) =>
        explanation ? (
          <Reasons of={explanation} related={related} />
        ) : (
          <Empty>
            It does not exist at this point.{" "}
            {existedAt && (
              <>
                It did at <TimeLink time={existedAt} />.
              </>
            )}
          </Empty>
        )
      }
    </Panel>
  );
}

/** What the explanation rests on. */
export function EvidencePanel({ of, related = [] }: ExplanationProps) {
  if (!of.data?.sections.length) return null;
  const known = knownIn(of.data, related);
  return (
    <Panel id="evidence" title="Evidence" of={{ ...of, error: undefined }}>
      {({ sections }) =>
        sections.map(({ title, lines }, section) => (
          <Fragment key={section}>
            <h3>{title}</h3>
            <ul class="lines">
              {lines.map((line, index) => (
                <li key={index}>
                  <Sentence text={line} known={known} />
                </li>
              ))}
            </ul>
          </Fragment>
        ))
      }
    </Panel>
  );
}
