import type { ComponentChildren, JSX } from 'preact';
import type { TruncatedList } from '../src/server/api/truncated-list.js';
import { ScrollBox } from './components.js';
import { displayPath, type Folders, formatNumber } from './format.js';

export type Column<T> = [title: string, cell: (item: T) => ComponentChildren, kind?: 'number' | 'time' | 'wide'];

export function Path({ path, folders = {} }: { path: string; folders?: Folders }): JSX.Element {
  return <span class="path">{displayPath(path, folders)}</span>;
}

export function TruncationNote({ list: { items, count } }: { list: TruncatedList<unknown> }): JSX.Element | null {
  return count > items.length ? (
    <p class="quiet">{`The first ${formatNumber(items.length)} of ${formatNumber(count)}.`}</p>
  ) : null;
}

export function completeList<T>(items: T[]): TruncatedList<T> {
  return { items, count: items.length };
}

/** Keys that follow their rows when a refresh adds or reorders some, so that the focus and a selection follow too. */
function rowKeys(items: unknown[]): string[] {
  const counts = new Map<string, number>();
  return items.map((item) => {
    const { id, project, path, name } = Object(item);
    const identity = JSON.stringify(id ?? [project, path, name]);
    const count = (counts.get(identity) ?? 0) + 1;
    counts.set(identity, count);
    return `${identity} ${count}`;
  });
}

export function Table<T>({
  label,
  list,
  columns,
}: {
  label: string;
  list: TruncatedList<T>;
  columns: Column<T>[];
}): JSX.Element {
  const keys = rowKeys(list.items);
  return (
    <>
      <ScrollBox label={`${label}, table`}>
        <table class="listing">
          <thead>
            <tr>
              {columns.map(([title, , kind]) => (
                <th key={title} class={kind}>
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {list.items.map((item, index) => (
              <tr key={keys[index]}>
                {columns.map(([title, cell, kind]) => (
                  <td key={title} class={kind} data-label={title}>
                    {cell(item)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </ScrollBox>
      <TruncationNote list={list} />
    </>
  );
}
