import { getOrCreate } from '../../base/collections.js';
import { orUndefined } from '../../base/or-undefined.js';
import type { RecordedScope } from './session.js';

// The labels on the files that keep sends. They are parsed back from transcripts, so they must not change.

/** Every text that briefed delivers starts with this. */
export const INJECTED_PREFIX = 'briefed: ';

export interface LabelledFile {
  path: string;
  scope: RecordedScope;
  text: string;
}

const QUOTED_STRING = '("(?:[^"\\\\\\n]|\\\\.)*")';
const FILE_LABEL = new RegExp(
  `^<briefed-file path=${QUOTED_STRING} scope="(\\w+)"(?: part="(\\d+)/(\\d+)")?>\\n([^]*?)\\n</briefed-file>`,
  'gm',
);
const UNSENT_LABEL = new RegExp(`^<briefed-unsent path=${QUOTED_STRING}/>`, 'gm');

function quotePath(path: string): string {
  return JSON.stringify(path).replaceAll('<', '\\u003c');
}

/** A path that is not valid JSON was written by another hook. */
function unquotePath(text: string): string {
  return orUndefined(() => JSON.parse(text)) ?? text;
}

export function labelStartOf(path: string): string {
  return `<briefed-file path=${quotePath(path)} `;
}

/** `part` counts from 1. The parts of a file are its text when they are joined with nothing between. */
export function labelFile({ path, scope, text }: LabelledFile, part = 1, parts = 1): string {
  const position = parts > 1 ? ` part="${part}/${parts}"` : '';
  return `${labelStartOf(path)}scope="${scope}"${position}>\n${text}\n</briefed-file>`;
}

/** Names a file that the model should read itself. */
export function labelUnsentFile(path: string): string {
  return `<briefed-unsent path=${quotePath(path)}/>`;
}

/** Finds the complete files in hook outputs, which may be in any order, and the files that were only named. */
export function parseInjectedContext(outputs: string[]): { files: LabelledFile[]; named: string[] } {
  const ours = outputs.filter((output) => output.startsWith(INJECTED_PREFIX)).join('\n');
  const found = new Map<string, { scope: RecordedScope; parts: number; texts: Map<number, string> }>();
  for (const [, path = '', scope = '', part = 1, parts = 1, text = ''] of ours.matchAll(FILE_LABEL)) {
    const file = getOrCreate(found, path, () => ({ scope, parts: Number(parts), texts: new Map() }));
    file.texts.set(Number(part), text);
  }
  const files = [...found].flatMap(([path, { scope, parts, texts }]) => {
    const text = [...texts].sort(([a], [b]) => a - b).map(([, each]) => each);
    return texts.size === parts ? [{ path: unquotePath(path), scope, text: text.join('') }] : [];
  });
  return { files, named: [...ours.matchAll(UNSENT_LABEL)].map(([, path = '']) => unquotePath(path)) };
}
