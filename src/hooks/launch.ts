import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { runBundle } from '../config/bundle.js';

// Starts NAME-main.cjs, which lies beside this NAME.cjs, from bytecode. Compiling would be half of a hook's own time.

/** Bytecode holds only the functions that have run, so now and then a run adds its own. */
const SHARE_THAT_SAVES = 1 / 16;

const modules = new Map<string, unknown>();

/** A bundle asks for `node:fs` once for each of its source files, and Node copies out all its exports every time. */
function requireOnce(name: string): unknown {
  if (!modules.has(name)) modules.set(name, require(name));
  return modules.get(name);
}

const bundle = __filename.replace(/\.cjs$/, '-main.cjs');
const script = runBundle(bundle, requireOnce as NodeJS.Require);

if (script.cachedDataRejected !== false || Math.random() < SHARE_THAT_SAVES) {
  const temporary = `${bundle}.cache.${process.pid}`;
  try {
    writeFileSync(temporary, script.createCachedData());
    renameSync(temporary, `${bundle}.cache`);
  } catch {
    rmSync(temporary, { force: true }); // The folder is not this user's, or the disk is full.
  }
}

// Left to itself, Node would first take its heap apart.
process.once('beforeExit', () => process.exit());
