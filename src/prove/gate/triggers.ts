import { resolve } from 'node:path';
import { shellEffectsOf } from '../../base/shell/effects.js';
import { shellCallOf } from '../../base/shell-tools.js';

/** The gate refuses a prompt or call that names more files than this. */
export const MAX_TRIGGERS = 2000;

const LOADING_TOOLS = ['Read', 'Write', 'Edit', 'MultiEdit'];
/** Mentions can overlap, so these patterns consume only the `@`. An `@` after a letter is part of an e-mail address. */
const QUOTED_MENTION = /(?<!\w)@(?="([^"]{1,4096})")/g;
const PLAIN_MENTION = /(?<!\w)@(?=((?:\\ |\S){1,4096}))/g;

function resolveWrittenPath(written: string, cwd: string, home: string): string {
  const expanded = written.trim().replace(/^~(?=\/)/, () => home);
  return resolve(cwd, expanded);
}

/** Every path that Claude Code might read as an @-mention. An extra path only makes the gate check more files. */
export function pathsMentionedIn(prompt: string, cwd: string, home: string): string[] {
  const names = new Set<string>();
  for (const pattern of [QUOTED_MENTION, PLAIN_MENTION]) {
    for (const [, written = ''] of prompt.matchAll(pattern)) {
      if (names.size > MAX_TRIGGERS) break;
      const whole = pattern === QUOTED_MENTION ? written : written.replaceAll('\\ ', ' ');
      const file = whole.split('#', 1).join('');
      // The path may or may not include a suffix such as `#L1`, or trailing punctuation.
      for (const name of [whole, file, /^.*\w/.exec(file)?.[0] ?? file]) if (!name.includes('\0')) names.add(name);
    }
  }
  return [...names].map((name) => resolveWrittenPath(name, cwd, home));
}

/** The files that a tool call would touch, and so load the instructions for. */
export function triggersOfToolCall(tool: string, input: unknown, cwd: string, home: string): string[] {
  const { file_path } = (input ?? {}) as Record<string, unknown>;
  const call = shellCallOf(tool, input);
  if (call?.loadsOnRead) return shellEffectsOf(call.line, { shell: call.shell, cwd, variables: { HOME: home } }).reads;
  if (!LOADING_TOOLS.includes(tool) || typeof file_path !== 'string') return [];
  return [resolveWrittenPath(file_path, cwd, home)];
}
