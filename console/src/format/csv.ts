// A table as a file to download.

export type Cell = string | number | null;

function cellText(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  // A spreadsheet would take it for a formula.
  const text = /^[=+\-@\t\r]/.test(cell) ? `'${cell}` : cell;
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function downloadCsv(name: string, rows: Cell[][]) {
  const file = new Blob(
    rows.map((row) => `${row.map(cellText).join(",")}\r\n`),
    { type: "text/csv" },
  );
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
