import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const COMMANDS = [
  ['explain', 'example'],
  ['check', 'example'],
  ['trim', 'example'],
  ['report', 'example'],
];

const RUN_AND_SAVE = `
  const [, cli] = process.argv;
  process.execArgv = [];
  const { bundle, script } = require(cli);
  process.on('exit', () => require('node:fs').writeFileSync(bundle + '.cache', script.createCachedData()));`;

/** Saves the bytecode of every function that the common commands call. Each run adds to that of the last. */
export function compileAhead() {
  const home = mkdtempSync(join(tmpdir(), 'briefed-build-'));
  const env = { HOME: home, USERPROFILE: home, BRIEFED_HOME: home, BRIEFED_MANAGED_DIR: home };
  try {
    for (const args of COMMANDS) {
      const { status, stderr } = spawnSync(process.execPath, ['-e', RUN_AND_SAVE, resolve('dist/cli.cjs'), ...args], {
        env,
      });
      if (status !== 0 && status !== 1) throw new Error(`briefed ${args.join(' ')} failed: ${stderr}`);
    }
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
