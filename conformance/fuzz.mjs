// Holds the built briefed to the real client on random trees: node conformance/fuzz.mjs [FIRST_SEED] [COUNT]
// Each tree that shows a difference is saved as a case in the temporary folder.
import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { randomCase } from './fuzz/tree.mjs';
import { observe } from './rig/observation.mjs';
import { differences } from './rig/prediction.mjs';

const [first = 0, count = 300] = process.argv.slice(2).map(Number);
const packageDir = fileURLToPath(new URL('..', import.meta.url));

let failed = 0;
for (let seed = first; seed < first + count; seed++) {
  const testCase = randomCase(seed);
  const recorded = { ...testCase, observed: observe(testCase).observed };
  const found = differences(packageDir, recorded);
  if (found.length === 0) continue;
  failed++;
  const path = join(tmpdir(), `random-tree-${seed}.json`);
  writeFileSync(path, `${JSON.stringify(recorded, null, 2)}\n`);
  for (const difference of found.slice(0, 3)) console.log(`${path}: ${difference}`);
}
console.log(`${count - failed} passed, ${failed} failed`);
process.exitCode = failed ? 1 : 0;
