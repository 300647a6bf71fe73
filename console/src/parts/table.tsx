// Tables whose order and page are in the URL.
import type { ComponentChildren } from "preact";
import { numberText } from "../format/amounts";
import { change, type Place } from "../state/place";
import { useScope } from "../state/scope";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** What the first click asks for, such as "name" or "-createdAt". */
  sort?: string;
  class?: "number" | "wide" | "main";
}

export interface Paging {
  sort: string;
  offset: number;
  limit: number;
}

export function usePaging(defaultSort: string, limit = 50): Paging {
  const { place } = useScope();
  const offset = Number(place.offset);
  return { sort: place.sort ?? defaultSort, offset: Number.isSafeInteger(offset) && offset > 0 ? offset : 0, limit };
}

/** A change of what a table lists, which goes back to its first page. */
export const refine = (changes: Place, replace = false) => change({ ...changes, offset: undefined }, replace);

const fieldOf = (sort: string) => sort.replace(/^-/, "");
const reversed = (sort: string) => (sort.startsWith("-") ? fieldOf(sort) : `-${sort}`);

function Heading<Row>({ column, sorted }: { column: Column<Row>; sorted: string | undefined }) {
  const { title, sort } = column;
  if (!sort || !sorted) return <th class={`${column.class ?? ""} unsorted`}>{title}</th>;
  const active = fieldOf(sorted) === fieldOf(sort);
  return (
    <th class={column.class} aria-sort={active ? (sorted.startsWith("-") ? "descending" : "ascending") : undefined}>
      <button type="button" onClick={() => refine({ sort: active ? reversed(sorted) : sort })}>
        {title}
      </button>
    </th>
  );
}

interface TableProps<Row> {
  columns: Column<Row>[];
  rows: Row[];
  keyOf: (row: Row) => string;
  sorted?: string;
}

export const Table = <Row,>({ columns, rows, keyOf, sorted }: TableProps<Row>) => (
  <div class="table">
    <table>
      <thead>
        <tr>
          {columns.map((column, index) => (
            <Heading key={index} column={column} sorted={sorted} />
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map((column, index) => (
              <td key={index} class={column.class} data-title={column.title}>
                {column.cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  </div>
);

export function Pager({ paging: { offset, limit }, total }: { paging: Paging; total: number }) {
  if (offset === 0 && total <= limit) return null;
  const lastPage = Math.max(Math.ceil(total / limit) - 1, 0) * limit;
  const turn = (to: number) => () => change({ offset: to > 0 ? String(to) : undefined });
  return (
    <nav class="pager" aria-label="Pages">
      <span>
        {offset < total ? `${numberText(offset + 1)}–${numberText(Math.min(offset + limit, total))}` : "Past the last"}{" "}
        of {numberText(total)}
      </span>
      <button type="button" disabled={offset === 0} onClick={turn(Math.min(offset - limit, lastPage))}>
        Previous
      </button>
      <button type="button" disabled={offset + limit >= total} onClick={turn(offset + limit)}>
        Next
      </button>
    </nav>
  );
}
