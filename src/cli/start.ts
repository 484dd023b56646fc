import { join } from 'node:path';
import { runBundle } from '../config/bundle.js';

/** The commands that people wait for most often have a smaller bundle of their own. */
const isQuick = /^(?:explain$|why$|check$|-)/.test(process.argv[2] ?? 'explain');

/** Exported so that the build can save the bytecode of a run. */
export const bundle = join(__dirname, isQuick ? 'quick.cjs' : 'main.cjs');
export const script = runBundle(bundle, require);
