// Puts quotas under their parents.
import type { Quota } from "../api/types";

export interface Branch {
  key: string;
  kind: string;
  name: string;
  depth: number;
  /** Undefined for a parent that is only named. */
  quota: Quota | undefined;
}

const PARENT_KINDS: Partial<Record<string, string>> = { LocalQueue: "ClusterQueue", ClusterQueue: "Cohort" };

export const parentKindOf = ({ kind }: Quota) => PARENT_KINDS[kind] ?? kind;
const keyOf = (kind: string, namespace: string | null | undefined, name: string) =>
  JSON.stringify([kind, namespace ?? "", name]);

/** Each after its parent. It has the quotas that are `wanted`, with all above and below them. */
export function quotaTree(quotas: Quota[], wanted: (quota: Quota) => boolean): Branch[] {
  type Twig = Omit<Branch, "depth"> & { children: Twig[] };
  const twigs = new Map<string, Twig>();
  function twigOf(kind: string, namespace: string | null | undefined, name: string): Twig {
    const key = keyOf(kind, namespace, name);
    const twig = twigs.get(key) ?? { key, kind, name, quota: undefined, children: [] };
    twigs.set(key, twig);
    return twig;
  }
  for (const quota of quotas) {
    const twig = twigOf(quota.kind, quota.namespace, quota.name);
    twig.quota = quota;
    if (quota.parent) twigOf(parentKindOf(quota), null, quota.parent).children.push(twig);
  }

  const seen = new Set<Twig>();
  function walk(twig: Twig, depth: number, belowWanted: boolean): Branch[] {
    if (seen.has(twig)) return [];
    seen.add(twig);
    const keep = belowWanted || (twig.quota !== undefined && wanted(twig.quota));
    const below = twig.children.flatMap((child) => walk(child, depth + 1, keep));
    return keep || below.length > 0 ? [{ ...twig, depth }, ...below] : [];
  }
  // Parents may form a cycle, which has no root.
  const all = [...twigs.values()];
  return [...all.filter((twig) => !twig.quota?.parent), ...all].flatMap((twig) => walk(twig, 0, false));
}
