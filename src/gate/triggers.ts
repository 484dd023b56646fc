import { resolve } from 'node:path';
import { effectsOf } from '../shell/effects.js';

/** Rules are looked up for this many files of one prompt or call. Past it the gate refuses. */
export const MAX_TRIGGERS = 2000;

const LOADING_TOOLS = ['Read', 'Write', 'Edit', 'MultiEdit'];
const MENTION = /@(?:"([^"\n]+)"|((?:\\ |[^\s"])+))/g;

function pathOf(written: string, cwd: string, home: string): string {
  return resolve(
    cwd,
    written.trim().replace(/^~(?=\/)/, () => home),
  );
}

/** Every path that the client might take a prompt to mention. One too many only makes the gate look further. */
export function mentionedIn(prompt: string, cwd: string, home: string): string[] {
  const names = [...prompt.matchAll(MENTION)].flatMap(({ 1: quoted, 2: plain = '' }) => {
    const whole = (quoted ?? plain.replaceAll('\\ ', ' ')).slice(0, 4096);
    const file = whole.split('#', 1).join('');
    return [whole, file, /^.*\w/.exec(file)?.[0] ?? file];
  });
  return [...new Set(names)].flatMap((name) => (name.includes('\0') ? [] : [pathOf(name, cwd, home)]));
}

/** The files whose instructions a tool call would load. */
export function triggersOfCall(tool: string, input: unknown, cwd: string, home: string): string[] {
  const { file_path, command } = (input ?? {}) as Record<string, unknown>;
  if (tool === 'Bash') return effectsOf(String(command ?? ''), { cwd, variables: { HOME: home } }).reads;
  return LOADING_TOOLS.includes(tool) && typeof file_path === 'string' ? [pathOf(file_path, cwd, home)] : [];
}
