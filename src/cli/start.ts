import { join } from 'node:path';
import { runBundle } from '../config/bundle.js';

/** Exported so that the build can save the bytecode of a run. */
export const script = runBundle(join(__dirname, 'main.cjs'), require);
