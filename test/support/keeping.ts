import { afterAll } from 'vitest';
import { getOrCreate } from '../../src/base/collections.js';
import { drive, VERSIONS } from './claude-code.js';

export const CONFIG = '.claude/briefed.json';

/** How often a request holds a text. */
export function times(request, text) {
  return JSON.stringify(request.body.messages).split(JSON.stringify(text).slice(1, -1)).length - 1;
}

/**
 * keep's two routes, for `describe.each`. `before` installs keep. `keptAndControl` runs a case with keep and without
 * briefed. The routes of one test file share that control run.
 */
export function keepRoutes() {
  const controls = new Map();
  const cleanUps = [];
  afterAll(() => {
    for (const cleanUp of cleanUps) cleanUp();
  });
  const controlOf = (testCase, version = VERSIONS[0]) =>
    getOrCreate(controls, JSON.stringify([testCase, version]), () =>
      drive(testCase, version, (cleanUp) => cleanUps.push(cleanUp)),
    );
  return ['--no-mod', '--mod'].map((flag) => {
    const before = `briefed init --keep ${flag}`;
    const keptAndControl = (testCase, version) => [
      drive({ ...testCase, before }, version),
      controlOf(testCase, version),
    ];
    return { flag, isMod: flag === '--mod', before, keptAndControl };
  });
}

export const inStep = (run, step) => run.requests.filter((request) => request.step === step);
export const lastOf = (run, step) => (step === undefined ? run.requests : inStep(run, step)).at(-1);
export const isSubagent = (request) => JSON.stringify(request.body.messages[0]).includes('task for ');

/** Makes these files the oldest on disk, so that compaction ranks them last. */
export const aged = (...names) => ['git init -q -b main /repo', `cd /repo && touch -d 2020-01-01 ${names.join(' ')}`];

export const OTHERS = Array.from({ length: 9 }, (_, index) => `src/o${index}.txt`);
export const otherFiles = Object.fromEntries(OTHERS.map((name) => [name, 'x']));
