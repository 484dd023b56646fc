// Runs `npm start` and the fast tests in Node for Windows, under Wine, in a copy of this checkout that is not yet built.
// Arguments go to Vitest. Run conformance/windows/setup first.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { createMachine, linuxPath, runScript, windowsModules } from '../conformance/windows/wine.mjs';

const CHECKOUT = 'C:/checkout';
const TIME_LIMIT_SECONDS = 1800;

function copyCheckout(target) {
  const listing = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    encoding: 'utf8',
  });
  for (const path of listing.split('\0').filter(existsSync))
    cpSync(path, join(target, path), { verbatimSymlinks: true });
  // A lockfile that is newer than node_modules would start an install, and the sandbox has no network.
  utimesSync(join(target, 'package-lock.json'), 0, 0);
}

const machine = createMachine();
try {
  copyCheckout(linuxPath(machine, CHECKOUT));
  const { result: status, log } = runScript(
    machine,
    new URL('../test/windows/npm-scripts.mjs', import.meta.url),
    { cwd: CHECKOUT, vitestArgs: process.argv.slice(2) },
    { mounts: { [`${CHECKOUT}/node_modules`]: windowsModules({ dev: true }) }, seconds: TIME_LIMIT_SECONDS },
  );
  console.log(log);
  process.exitCode = status;
} finally {
  rmSync(machine, { recursive: true, force: true });
}
