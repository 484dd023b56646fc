import type { JSX } from 'preact';
import { hereWith, Link } from '../location.js';
import { shortPath } from '../words.js';

/** A name, pattern or message, with the characters that would disguise it spelled out. */
export function plain(text: string): string {
  return shortPath(text, {});
}

export function hrefOfFile(name: string, line?: number): string {
  return hereWith({ file: name, line: line?.toString() });
}

/** Selects a file, or one of its lines. */
export function FileLink({ name, line }: { name: string; line?: number }): JSX.Element {
  return (
    <Link class="path" href={hrefOfFile(name, line)}>
      {plain(name)}
      {line && `:${line}`}
    </Link>
  );
}
