// Numbers and amounts of resources as text.

const formats = [0, 1, 2, 3].map((digits) => new Intl.NumberFormat("en", { maximumFractionDigits: digits }));

/** About three digits that matter, and all of a whole number. */
export function numberText(value: number): string {
  const size = Math.abs(value);
  return formats[size >= 100 ? 0 : size >= 10 ? 1 : size >= 1 ? 2 : 3]?.format(value) ?? "";
}

export const counted = (count: number, noun: string) => `${numberText(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percentText = (share: number | null) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);

export const isGpu = (resource: string) => /gpu|\/mig-/.test(resource);
const isBytes = (resource: string) => /^(memory|hugepages-.*|.*storage)$/.test(resource);

/** The unit in which amounts about as large as `amount` are shown. */
export function unitOf(resource: string, amount: number): { size: number; suffix: string } {
  if (resource === "cpu") return { size: 1000, suffix: "" };
  if (!isBytes(resource) || amount < 1024) return { size: 1, suffix: "" };
  const power = Math.min(Math.floor(Math.log2(amount) / 10), 6);
  return { size: 1024 ** power, suffix: `\u00a0${"KMGTPE".charAt(power - 1)}i` };
}

export function amountText(resource: string, amount = 0): string {
  const { size, suffix } = unitOf(resource, amount);
  return numberText(amount / size) + suffix;
}
