// Installs and builds whatever is missing or out of date, so that `npm start` and `npm test` work in a fresh clone.
import { execSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const timeOf = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
// Their output goes to stderr, to leave stdout to the command that follows.
const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] });

if (timeOf('node_modules/.package-lock.json') < timeOf('package-lock.json')) {
  run('npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error');
}
const sources = ['src', 'web'].flatMap((top) => readdirSync(top, { recursive: true }).map((path) => join(top, path)));
const built = timeOf('dist/THIRD-PARTY-LICENSES.md');
if ([...sources, 'package.json', 'package-lock.json', 'scripts/build.mjs'].some((path) => timeOf(path) > built)) {
  run('node scripts/build.mjs');
}
