import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { modModuleFiles, STANDBY_ARGUMENTS } from '../../src/base/mod-options.js';
import { standbyShellPrefix } from '../../src/base/mod-proof.js';
import { drive } from './claude-code.js';
import { PACKAGE } from './fixture.js';

export const DATA = '/home/dev/.local/share/briefed';
const DEBUG_LOG = '/home/dev/debug.txt';
const HOOKS = '/pkg/dist/hooks';
const PLUGIN = '/home/dev/.claude/skills/briefed-mod';

function standbyEntry(hook, isPerCall, ...more) {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is Claude Code's placeholder
  const flags = ['--via', 'user', '--data', DATA, '--home', '/home/dev', '--cwd', '${CLAUDE_PROJECT_DIR}', ...more];
  const node = ['/rig/node', `${HOOKS}/${hook}.cjs`, ...flags, ...STANDBY_ARGUMENTS];
  const [command, ...args] = [...(isPerCall ? standbyShellPrefix('user', hook) : []), ...node];
  return { type: 'command', command, args };
}

/** The files of a user's install of the built mod, with the fewest standby entries, and without the recording hooks. */
export function modFiles({ enforce = true, keep = true } = {}) {
  const bundle = readFileSync(join(PACKAGE, 'dist/hooks/mod.mjs'), 'utf8');
  const plugin = {
    '.claude-plugin/plugin.json': JSON.stringify({ name: 'briefed-mod' }),
    ...modModuleFiles(bundle, { node: '/rig/node', hooks: HOOKS, via: 'user', data: DATA, home: '/home/dev' }),
  };
  const entries = (isPerCall) => [
    ...(enforce ? [standbyEntry('gate', isPerCall, '--mode', 'enforce')] : []),
    ...(keep ? [standbyEntry('keep', isPerCall)] : []),
  ];
  const hooks = { UserPromptSubmit: [{ hooks: entries(false) }], PreToolUse: [{ hooks: entries(true) }] };
  return {
    ...Object.fromEntries(Object.entries(plugin).map(([name, text]) => [`${PLUGIN}/${name}`, text])),
    '/home/dev/.claude/settings.json': JSON.stringify({ hooks }),
  };
}

/** `drive` with `modFiles`. `log` is Claude Code's debug log, which says why a mod did not load or a handler failed. */
export function driveWithMod({ features, files, env, args = [], ...more }, version?) {
  const debug = { args: [...args, '--debug-file', DEBUG_LOG], env: { BRIEFED_DEBUG: '1', ...env } };
  const run = drive({ ...more, ...debug, files: { ...modFiles(features), ...files } }, version);
  return { ...run, log: () => readFileSync(run.path(DEBUG_LOG), 'utf8') };
}

/** What the mod showed the user. */
export function noticesOf(run) {
  return run.raw.output.filter(({ subtype }) => subtype === 'ui_log').map(({ text }) => text);
}
