/** A project's name is not among these, because signatures are made for the exact name. */
export const PATH_FIELDS = new Set(
  'path parent trigger root cwd home realHome realClaudeDir managedDir reads shows changes named removed'.split(' '),
);

type Change = (text: string, field: string) => string;

/** A copy of a JSON value in which every string is changed. An item of a list has the field name of its list. */
export function mapStrings<T>(value: T, change: Change, field = ''): T {
  if (typeof value === 'string') return change(value, field) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change, field)) as T;
  if (value === null || typeof value !== 'object') return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, mapStrings(each, change, key)])) as T;
}

/** Changes the fields of observations that can hold a path. A few of their values, such as a compaction's `trigger`, are none. */
export function mapPaths<T>(value: T, change: Change): T {
  return mapStrings(value, (text, field) => (PATH_FIELDS.has(field) ? change(text, field) : text));
}
