import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hookSession } from './hook-session.mjs';
import { confirm } from './measure.mjs';

const FORBID = [
  { push: 'main', reason: 'Open a pull request.' },
  { command: 'npm publish', reason: 'CI publishes.' },
  { path: 'generated/', reason: 'Change the schema.' },
];

export async function keep(scratch, env) {
  const { cwd, append, briefed, call, time } = await hookSession(scratch, env);
  writeFileSync(join(cwd, '.claude', 'briefed.json'), JSON.stringify({ forbid: FORBID }));
  briefed('init', '--keep', '--no-mod');
  await sleep(1100);
  let serial = 0;
  // Each is a file that the hook has not seen before.
  const edit = (folder) => call('Edit', { file_path: join(cwd, folder, `new-${++serial}.ts`) });
  const timed = (name, limit, next, event = 'PreToolUse') => time(`keep, ${name}`, 'keep.cjs', event, limit, next);

  const delivered = timed('a delivery', 2.5, () => {
    append({ type: 'system', subtype: 'compact_boundary' });
    return edit('packages/p24/src');
  });
  confirm('delivered', delivered.includes('Rule 124'), true);
  const shell = (command) => () => call('Bash', { command });
  const powerShell = (command) => () => call('PowerShell', { command });
  const first = timed('an edit whose rules are there', 2, () => edit('packages/p28/src'));
  confirm('delivered at the first', first.includes('Rule 28'), true);
  const quiet = [
    timed('an edit with no rules', 2, () => edit('tools')),
    timed('a command', 2, shell('git status && ls -l | head')),
    timed('after a test run', 2, shell('npm test'), 'PostToolUse'),
    timed('after a script, asking git', 3.2, shell('node migrate.js'), 'PostToolUse'),
    timed('a PowerShell command', 2, powerShell('git status; Get-ChildItem | Select-Object -First 10')),
    timed('after a test run in PowerShell', 2, powerShell('npm test'), 'PostToolUse'),
    timed('after a script in PowerShell, asking git', 3.2, powerShell('node migrate.js'), 'PostToolUse'),
  ];
  confirm('output', quiet.join(''), '');
  const refused = timed('a forbidden PowerShell command', 2, powerShell('Set-Content generated/a.ts x'));
  confirm('refused', refused.includes('Change the schema.'), true);
}
