// Runs cases whose `platform` is "windows". Wine is slow to start, so one machine takes many cases in turn.
import { rmSync } from 'node:fs';
import { createMachine, runScript } from './wine.mjs';

const SECONDS_PER_JOB = 120;

export const isForWindows = (testCase) => testCase.platform === 'windows';

/** Returns one result for each job, as in-case.mjs describes. The options are those of `runScript`. */
export function runJobs(jobs, options) {
  if (jobs.length === 0) return [];
  const machine = createMachine();
  try {
    const script = new URL('in-case.mjs', import.meta.url);
    return runScript(machine, script, jobs, { seconds: SECONDS_PER_JOB * jobs.length, ...options }).result;
  } finally {
    rmSync(machine, { recursive: true, force: true });
  }
}
