import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { briefed, REPOSITORY, session, writeFiles } from '../../conformance/windows/session.mjs';

const ROOT = 'C:\\work\\Shop';

/** Installs the mod, runs a session, and returns what was sent, which of briefed's programs worked, and what is left. */
export default function run({ files, tools }) {
  writeFiles(ROOT, { ...REPOSITORY, ...files });
  // There is no ssh-keygen for Windows here.
  writeFiles(process.env.LOCALAPPDATA, { 'briefed/config.json': { json: { policy: { unsigned: 'allow' } } } });
  const { status, stdout, stderr } = briefed(ROOT, ['init', '--user', '--keep', '--gate', 'enforce']);
  if (status !== 0) throw new Error(stdout + stderr);
  const { requests, output } = session({ cwd: ROOT, env: { BRIEFED_DEBUG: '1' }, steps: [{ tools }] });
  const log = join(process.env.LOCALAPPDATA, 'briefed', 'hooks.log');
  const lines = existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : [];
  const entries = lines.map((line) => JSON.parse(line));
  return {
    messages: JSON.stringify(requests.findLast(({ body }) => body.tools?.length)?.body.messages),
    notices: output.filter(({ subtype }) => subtype === 'ui_log').map(({ text }) => text),
    programs: [...new Set(entries.map(({ hook }) => hook))],
    errors: entries.flatMap(({ hook, error }) => (error && hook === 'helper.cjs' ? [error] : [])),
    left: readdirSync(join(process.env.LOCALAPPDATA, 'Temp')).filter((name) => name.startsWith('briefed-')),
  };
}
