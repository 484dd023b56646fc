// Compares the built briefed with the real Claude Code on random set-ups. See docs/conformance.md.
// node conformance/fuzz.mjs [FIRST_SEED] [COUNT] [--windows] [--version VERSION] [--recordings DIR]
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { randomSetup } from './fuzz/setup.mjs';
import { randomWindowsSetup } from './fuzz/windows.mjs';
import { observeAll, VERSION } from './rig/observation.mjs';
import { allDifferences } from './rig/prediction.mjs';

const CASES_PER_WINE_START = 10;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    windows: { type: 'boolean' },
    version: { type: 'string', default: VERSION },
    recordings: { type: 'string' },
  },
});
const [first = 0, count = 300] = positionals.map(Number);
if (!Number.isInteger(first) || !Number.isInteger(count) || count < 1)
  throw new Error('FIRST_SEED and COUNT must be whole numbers, and COUNT at least 1.');
const packageDir = fileURLToPath(new URL('..', import.meta.url));
const folder = values.recordings ?? tmpdir();
mkdirSync(folder, { recursive: true });

const pathOf = (seed) => join(folder, `random-${values.windows ? 'windows-' : ''}${values.version}-${seed}.json`);

/** A stored recording is used again only if the seed still gives the same case. */
function storedRecording(testCase, path) {
  const { observed, ...stored } = values.recordings && existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {};
  return JSON.stringify(stored) === JSON.stringify(testCase) ? observed : undefined;
}

function recordedCases(seeds) {
  const testCases = seeds.map((seed) => (values.windows ? randomWindowsSetup(seed) : randomSetup(seed)));
  const stored = testCases.map((testCase, index) => storedRecording(testCase, pathOf(seeds[index])));
  const unrecorded = testCases.filter((_, index) => !stored[index]);
  const fresh = observeAll(unrecorded, { version: values.version });
  return testCases.map((testCase, index) => ({ ...testCase, observed: stored[index] ?? fresh.shift() }));
}

let failed = 0;
const batchSize = values.windows ? CASES_PER_WINE_START : 1;
for (let start = first; start < first + count; start += batchSize) {
  const seeds = Array.from({ length: Math.min(batchSize, first + count - start) }, (_, index) => start + index);
  const recorded = recordedCases(seeds);
  for (const [index, found] of allDifferences(packageDir, recorded).entries()) {
    const path = pathOf(seeds[index]);
    if (found.length > 0) failed++;
    if (found.length > 0 || values.recordings) writeFileSync(path, `${JSON.stringify(recorded[index], null, 2)}\n`);
    for (const difference of found.slice(0, 3)) console.log(`${path}: ${difference}`);
  }
}
console.log(`${count - failed} passed, ${failed} failed`);
process.exitCode = failed ? 1 : 0;
