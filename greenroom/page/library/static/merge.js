// Joins two sets of changes to the same data: the form's, and those made to the file meanwhile.
const isTable = (value) => value?.constructor === Object;
const sorted = (_, value) => (isTable(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value);
export const same = (a, b) => JSON.stringify(a, sorted) === JSON.stringify(b, sorted);

// Where both changed the same thing, `mine` wins, and its key is added to `clashes`.
export function merge(base, mine, theirs, clashes, key) {
  if (same(base, mine)) return theirs;
  if (same(base, theirs) || same(mine, theirs)) return mine;
  const all = [base, mine, theirs];
  const inner = (at) => merge(base[at], mine[at], theirs[at], clashes, at);
  if (all.every(isTable)) return Object.fromEntries(Object.keys({ ...theirs, ...mine }).map((at) => [at, inner(at)]));
  // Rows are taken whole, since the same place may hold another row after a move.
  const apart = (row, at) => same(row, mine[at]) || same(row, theirs[at]);
  if (all.every((rows) => Array.isArray(rows) && rows.length === base.length) && base.every(apart)) return base.map((_, at) => inner(at));
  clashes.push(key);
  return mine;
}
