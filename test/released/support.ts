import { cpSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { fixture, PACKAGE } from '../support/fixture.js';
import { runNeeded } from '../support/needs.js';

export { CREDENTIALS, PERSONAL } from './markers.mjs';

/** The project of the recorded sessions, which ran in /repo with /home/dev as the home folder. */
export const PROJECT = 'example.com/acme/shop';
export const DATA = '/home/dev/.local/share/briefed';

function unpack(top) {
  const root = join(top, 'released');
  mkdirSync(root);
  runNeeded('tar', ['-xzf', '-'], { cwd: root, input: readFileSync(join(PACKAGE, 'test/released/853f18a.tar.gz')) });
  return root;
}

/**
 * A scratch machine with the project, home folder and data folder that record.mjs recorded. `collector` is the
 * collector's data folder. `evidence` holds `bundle/`, `ledger.pub`, `checkpoint`, `audit.json` and `report.json`.
 */
export function releasedMachine() {
  const machine = fixture();
  const root = unpack(machine.top);
  const copy = (from, to) => cpSync(join(root, from), to, { recursive: true });
  copy('repo', machine.cwd);
  copy('home/dev/.claude', machine.path('~/.claude'));
  copy(DATA, machine.data);
  return { ...machine, collector: join(root, 'home/collector'), evidence: join(root, 'evidence') };
}

/** The same data at its original paths, as the `files` of a case in the sandbox. */
export function releasedFiles() {
  const root = unpack(fixture().top);
  return Object.fromEntries(
    filesUnder(root).map((path) => [
      `/${relative(root, path).replaceAll(sep, '/')}`,
      { base64: readFileSync(path, 'base64') },
    ]),
  );
}

export function filesUnder(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}

/** Those of the markers that are in any byte of any file under a folder. */
export function markersUnder(folder, markers) {
  const contents = filesUnder(folder).map((path) => readFileSync(path));
  return Object.values(markers).filter((marker) => contents.some((bytes) => bytes.includes(marker)));
}
