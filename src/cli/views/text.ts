import type { Explanation } from '../../loader/explain.js';

/** Each file's text in context order, under the line that the client names it with. */
export function deliveredText({ loaded, afterCompact }: Explanation): string {
  const returning = afterCompact?.files.filter(({ fate }) => fate === 'returns').map(({ path }) => path);
  return loaded
    .filter(({ path }) => returning?.includes(path) ?? true)
    .map(({ path, text = '' }) => `Contents of ${path}:\n\n${text.trimEnd()}\n`)
    .join('\n');
}
