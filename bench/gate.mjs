import { execFileSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hookSession } from './hook-session.mjs';
import { confirm } from './measure.mjs';

export async function gate(scratch, env) {
  const { cwd, append, briefed, call, time } = await hookSession(scratch, env);
  const key = join(scratch, 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  briefed('trust', `${key}.pub`);
  briefed('approve', '--yes', '--key', key);
  briefed('init', '--gate', 'block');
  // The transcript's history is of another project.
  append({ type: 'system', subtype: 'compact_boundary' });
  await sleep(100);
  let serial = 0;
  const read = () => call('Read', { file_path: join(cwd, 'packages/p25/src', `new-${++serial}.ts`) });
  const timed = (name, event, next) => time(`gate, ${name}`, 'gate.cjs', event, 2.5, next);

  const passed = [
    timed('a prompt with a mention', 'UserPromptSubmit', () => ({ prompt: `See @packages/p24/src/${++serial}.ts` })),
    timed('a Read', 'PreToolUse', read),
    timed('a command', 'PreToolUse', () => call('Bash', { command: 'git status && ls -l | head' })),
    timed('a PowerShell command', 'PreToolUse', () =>
      call('PowerShell', { command: 'git status; Get-Content package.json' }),
    ),
  ];
  confirm('output', passed.join(''), '');
  appendFileSync(join(cwd, 'packages/p25/CLAUDE.md'), 'Changed.');
  await sleep(100);
  confirm('refused', timed('a refusal', 'PreToolUse', read).includes('"deny"'), true);
}
