// Copies every readable row of a damaged database into a new one with the same tables.
import type { Database } from "bun:sqlite";
import { JSON_COLUMNS, type Salvage } from "./damage.ts";
import { errorCode, unlessItFails } from "./errors.ts";
import type { PageFile, PageRow, PageValue, TreePage } from "./pages.ts";

type SqlColumn = { name: string; type: string; notnull: number; pk: number };
type Table = { name: string; root: number; hasRowid: boolean; columns: SqlColumn[] };

export function salvage(file: PageFile, database: Database): Salvage {
  const unread = new Map<number, TreePage>();
  for (const number of file.usedPages()) {
    const page = file.treePage(number);
    if (page) unread.set(number, page);
  }
  const children = new Set([...unread.values()].flatMap((page) => page.children));
  const roots = new Map(takeTree(unread, 1).rows.map(({ values: [, name, , root] }) => [name, Number(root)]));
  const tables = tablesOf(database);
  const incomplete = new Set<Table>();
  const found = new Map(tables.map((table): [Table, PageRow[][]] => [table, []]));

  for (const table of tables) {
    // Without the file's own list of tables, the best guess is that a table starts where it does in a new file.
    const isPlausible = (): boolean =>
      !children.has(table.root) && takeTree(new Map(unread), table.root).rows.every((row) => fits(table, row));
    const tree = takeTree(unread, roots.get(table.name) ?? (isPlausible() ? table.root : 0));
    if (!tree.isWhole) incomplete.add(table);
    found.get(table)?.push(tree.rows);
  }
  for (const root of roots.values()) takeTree(unread, root);
  // The pages that are left have lost their parent page, so only the shape of their rows tells their table.
  for (const { rows } of unread.values()) {
    const [owner, rival] = [...incomplete].filter((table) => rows.some((row) => fits(table, row)));
    if (owner && !rival) found.get(owner)?.push(rows);
  }
  let count = 0;
  for (const [table, parts] of found) {
    for (const row of parts.flat().sort((one, other) => Number((one.rowid ?? 0n) - (other.rowid ?? 0n)))) {
      if (fits(table, row) && insert(database, table, row)) count++;
      else incomplete.add(table);
    }
  }
  return { rows: count, incomplete: [...incomplete].map(({ name }) => name) };
}

/** The rows under a page. Each page that it reaches leaves `unread`. */
function takeTree(unread: Map<number, TreePage>, root: number): { rows: PageRow[]; isWhole: boolean } {
  const page = unread.get(root);
  if (!page) return { rows: [], isWhole: false };
  unread.delete(root);
  const parts = [page, ...page.children.map((child) => takeTree(unread, child))];
  return { rows: parts.flatMap(({ rows }) => rows), isWhole: parts.every(({ isWhole }) => isWhole) };
}

function tablesOf(database: Database): Table[] {
  const sql = `SELECT name, rootpage, wr FROM sqlite_schema JOIN pragma_table_list USING (name, type)
    WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rootpage`;
  return (database.query(sql).values() as [string, number, number][]).map(([name, root, isWithoutRowid]) => {
    // A table WITHOUT ROWID stores its key first. Generated columns are neither listed here nor stored.
    const order = isWithoutRowid ? "pk = 0, pk, cid" : "cid";
    const columns = database
      .query<SqlColumn, [string]>(`SELECT * FROM pragma_table_info(?) ORDER BY ${order}`)
      .all(name);
    return { name, root, hasRowid: !isWithoutRowid, columns };
  });
}

function fits({ hasRowid, columns }: Table, { rowid, values }: PageRow): boolean {
  const suits = ({ type, notnull }: SqlColumn, value: PageValue = null): boolean =>
    value === null ? !notnull : type === "" || (type === "TEXT") === (typeof value === "string");
  return (
    hasRowid === (rowid !== undefined) &&
    values.length === columns.length &&
    columns.every((column, index) => suits(column, values[index]))
  );
}

function insert(database: Database, { name, columns }: Table, { rowid, values }: PageRow): boolean {
  const isGarbled = (column: SqlColumn, index: number): boolean =>
    JSON_COLUMNS.includes(column.name) &&
    Boolean(values[index]) &&
    unlessItFails(() => JSON.parse(String(values[index]))) === undefined;
  if (columns.some(isGarbled)) return false;
  // An INTEGER PRIMARY KEY is the rowid, and is stored as null.
  const row = columns.map(
    ({ pk, type }, index) => values[index] ?? (pk && type === "INTEGER" ? (rowid ?? null) : null),
  );
  const names = columns.map((column) => `"${column.name}"`);
  try {
    database.query(`INSERT OR REPLACE INTO ${name} (${names}) VALUES (${names.map(() => "?")})`).run(...row);
    return true;
  } catch (error) {
    if (/^SQLITE_(FULL|IOERR)/.test(errorCode(error))) throw error;
    return false;
  }
}
