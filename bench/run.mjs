// Measures speed and memory against their limits: npm run bench [-- SUITE...]
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { ISOLATED_PATH } from '../test/support/isolated-path.mjs';
import { auditView } from './audit-view.mjs';
import { collector } from './collector.mjs';
import { editor } from './editor.mjs';
import { gate } from './gate.mjs';
import { keep } from './keep.mjs';
import { fleet, million, observe } from './observe.mjs';
import { predict } from './predict.mjs';
import { session } from './session.mjs';

const SUITES = { predict, editor, observe, million, fleet, 'audit-view': auditView, keep, gate, session, collector };
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SUITES);

console.log(`Node ${process.version}, ${process.platform}, ${cpus().length} x ${cpus()[0]?.model}`);
for (const name of chosen) {
  if (!SUITES[name]) throw new Error(`There is no suite "${name}". Use one of: ${Object.keys(SUITES).join(', ')}.`);
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'briefed-bench-')));
  const home = join(scratch, 'home');
  mkdirSync(home);
  // A bare environment: NODE_EXTRA_CA_CERTS, for one, slows every start of Node and would flatter the ratios.
  const env = {
    PATH: ISOLATED_PATH,
    HOME: home,
    USERPROFILE: home,
    BRIEFED_HOME: join(scratch, 'data'),
    BRIEFED_MANAGED_DIR: join(scratch, 'managed'),
  };
  try {
    await SUITES[name](scratch, env);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
