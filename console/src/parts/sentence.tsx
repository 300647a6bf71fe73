// One of the server's sentences, with a link on each object that it names.
import type { ComponentChildren } from "preact";
import type { Reference } from "../api/types";
import { fullName, ObjectLink } from "./links";

// A word that may be a name, and the kind before it if there is one: "Job ml/train".
const MENTION = /(?:\b([A-Z][A-Za-z]+) )?\b([a-z0-9](?:[a-z0-9./-]*[a-z0-9])?)/g;
const NAMESPACED = /^([a-z0-9-]+)\/([a-z0-9.-]+)$/;
const WITHOUT_NAMESPACE = new Set(["Node", "ClusterQueue", "Cohort", "Queue"]);
const NO_KINDS = new Set(["It", "Its", "The", "No", "For", "By", "So"]);

function mentioned(kind: string | undefined, word: string, known: Reference[]): Reference | undefined {
  // A name such as "main" may also be a plain word.
  const looksLikeName = /[\d/-]/.test(word);
  const sure = known.find((object) =>
    kind && !NO_KINDS.has(kind)
      ? object.kind === kind && (fullName(object) === word || object.name === word)
      : looksLikeName && (fullName(object) === word || object.name === word),
  );
  if (sure || !kind || NO_KINDS.has(kind)) return sure;
  const [, namespace, name] = NAMESPACED.exec(word) ?? [];
  if (name) return { kind, namespace, name };
  return WITHOUT_NAMESPACE.has(kind) && looksLikeName ? { kind, name: word } : undefined;
}

/** Those in `known` are linked by UID, and the rest by name. */
export function Sentence({ text, known = [] }: { text: string; known?: Reference[] }) {
  const parts: ComponentChildren[] = [];
  let done = 0;
  for (const { 0: whole, 1: kind, 2: word = "", index } of text.matchAll(MENTION)) {
    const object = mentioned(kind, word, known);
    if (!object) continue;
    parts.push(text.slice(done, index + whole.length - word.length), <ObjectLink to={object}>{word}</ObjectLink>);
    done = index + whole.length;
  }
  return (
    <>
      {parts}
      {text.slice(done)}
    </>
  );
}
