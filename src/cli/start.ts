import { join } from 'node:path';
import type { Script } from 'node:vm';
import { runBundle } from '../config/bundle.js';

/** The bundles that have run, by path. Exported so that the build can save their bytecode. */
export const scripts = new Map<string, Script>();

/** A `require` that runs the bundles beside this file with their bytecode. Each command has one of its own. */
function load(name: string): unknown {
  if (!name.startsWith('./')) return require(name);
  const [path, bundle] = [join(__dirname, name), { exports: {} }];
  scripts.set(path, runBundle(path, load, bundle));
  return bundle.exports;
}

load('./main.cjs');
