import { formatNumber } from '../src/base/format.js';

export { formatNumber };

export interface Folders {
  root?: string;
  home?: string;
}

/** Token counts are estimates, so they are shown with a tilde. */
export function formatEstimate(tokens: number): string {
  return tokens === 0 ? '0' : `~${formatNumber(Math.round(tokens))}`;
}

export function formatCount(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

/** Formats a time in the reader's time zone. */
export function formatTime(iso: string): string {
  return new Date(iso).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}

/** Formats a recent time to the second, with the date only if it is not today. */
export function formatMoment(time: number): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, { dateStyle: isToday ? undefined : 'medium', timeStyle: 'medium' });
}

/** A repository without a remote is named by its `.git` folder. This shows the checkout's folder instead. */
export function formatProject(project: string): string {
  return project.replace(/(?<=.)[\\/]\.git$/, '');
}

/** Spells out control and bidirectional characters, which could disguise a name. */
export function escapeControls(text: string): string {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`,
  );
}

/** Shortens a path to start at the project's root or at `~`, and escapes it for display. */
export function displayPath(path: string, { root, home }: Folders): string {
  const isInside = (folder: string): boolean => path.startsWith(folder) && /[\\/]/.test(path.charAt(folder.length));
  if (root && isInside(root)) return escapeControls(path.slice(root.length + 1));
  if (home && isInside(home)) return escapeControls(`~${path.slice(home.length)}`);
  return escapeControls(path);
}
