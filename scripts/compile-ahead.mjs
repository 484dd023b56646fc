import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const COMMANDS = [
  ['explain', 'example'],
  ['why', 'example/CLAUDE.md', '--dir', 'example'],
  ['check', 'example'],
  ['trim', 'example'],
];

const RUN_AND_SAVE = `
  const [, cli] = process.argv;
  process.execArgv = [];
  const { scripts } = require(cli);
  process.on('exit', () => {
    for (const [path, script] of scripts) require('node:fs').writeFileSync(path + '.cache', script.createCachedData());
  });`;

/** A copy of the example with one session on record, as a report on no history would call little. */
function workedExample(home) {
  const cwd = join(home, 'example');
  cpSync('example', cwd, { recursive: true });
  const file = (name) => ({ path: join(cwd, name), type: 'Project', content: 'Text.' });
  const rule = file('.claude/rules/api.md');
  const edit = { type: 'tool_use', id: 'edit', name: 'Edit', input: { file_path: join(cwd, 'src/api/orders.ts') } };
  const records = [
    { type: 'user', promptId: 'prompt' },
    { type: 'attachment', attachment: { type: 'instructions', files: [file('CLAUDE.md')] } },
    { type: 'assistant', message: { id: 'message', content: [edit] } },
    { type: 'attachment', attachment: { type: 'nested_memory', path: rule.path, content: rule } },
    { type: 'system', subtype: 'compact_boundary' },
  ];
  const timestamp = new Date().toISOString();
  const lines = records.map((record, index) => `${JSON.stringify({ ...record, uuid: `${index}`, cwd, timestamp })}\n`);
  const folder = join(home, '.claude', 'projects', 'example');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'session.jsonl'), lines.join(''));
  return cwd;
}

/** Saves the bytecode of every function that the common commands call. Each run adds to that of the last. */
export function compileAhead() {
  const home = realpathSync.native(mkdtempSync(join(tmpdir(), 'briefed-build-')));
  const env = { HOME: home, USERPROFILE: home, BRIEFED_HOME: home, BRIEFED_MANAGED_DIR: home };
  try {
    const report = ['report', workedExample(home)];
    // The second report finds the ledger, and the first one's answer.
    for (const args of [...COMMANDS, report, report, ['session', 'session']]) {
      const { status, stderr } = spawnSync(process.execPath, ['-e', RUN_AND_SAVE, resolve('dist/cli.cjs'), ...args], {
        env,
      });
      if (status !== 0 && status !== 1) throw new Error(`briefed ${args.join(' ')} failed: ${stderr}`);
    }
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
