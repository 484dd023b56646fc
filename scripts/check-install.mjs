// Installs the package outside the checkout, from a tarball and from git's HEAD, and uses its command and its types.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ISOLATED_PATH } from '../test/support/isolated-path.mjs';

const USE = `import { explain, why, type LoadedFile } from 'briefed';
const files: LoadedFile[] = explain().loaded;
// @ts-expect-error: this compiles only if the types are real ones.
files[0]?.nonsense;
console.log(files.length, why('CLAUDE.md').status);
`;

const MAX_UNPACKED_BYTES = 10_000_000;

const scratch = mkdtempSync(join(tmpdir(), 'briefed-install-'));
const run = (command, args, options) =>
  execFileSync(command, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'], ...options });
try {
  const [{ filename, unpackedSize }] = JSON.parse(
    run('npm', ['pack', '--json', '--silent', '--pack-destination', scratch]),
  );
  assert(unpackedSize <= MAX_UNPACKED_BYTES, `The package unpacks to ${unpackedSize} bytes.`);
  console.log(`The package unpacks to ${(unpackedSize / 1e6).toFixed(1)} MB.`);
  const tarball = join(scratch, filename);
  for (const [name, source] of Object.entries({ tarball, git: `git+${pathToFileURL(resolve('.'))}` })) {
    const cwd = join(scratch, name);
    mkdirSync(cwd);
    writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
    writeFileSync(join(cwd, 'CLAUDE.md'), 'Be brief.');
    writeFileSync(join(cwd, 'use.ts'), USE);
    run('npm', ['install', '--loglevel=error', source], { cwd });

    const env = {
      PATH: ISOLATED_PATH,
      HOME: scratch,
      BRIEFED_HOME: join(scratch, 'data'),
      BRIEFED_MANAGED_DIR: join(scratch, 'managed'),
    };
    assert.match(run(join(cwd, 'node_modules/.bin/briefed'), ['explain'], { cwd, env }), /CLAUDE\.md +Project/);
    run(resolve('node_modules/.bin/tsc'), ['--strict', '--module', 'nodenext', 'use.ts'], { cwd, stdio: 'inherit' });
    assert.equal(run('node', ['use.js'], { cwd, env }), '1 loaded\n');
    assert(existsSync(join(cwd, 'node_modules/briefed/auditor/main.go')));
    console.log(`Installed from ${name}: the command, the library and its types work.`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
