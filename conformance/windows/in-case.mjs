// Runs in Node for Windows: lays out one case after another, and runs Claude Code or briefed in each.
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { briefed, session, writeFiles } from './session.mjs';

/** Wine serves `\\server\share` from this folder. */
const SHARES = 'Z:\\home\\dev\\.wine\\dosdevices\\unc';
/** The existing folders to which a case or Claude Code can add files. */
const PARENTS = ['C:\\', 'C:\\users', 'C:\\users\\dev', 'C:\\Program Files', 'C:\\ProgramData', SHARES];

const entries = () => PARENTS.flatMap((parent) => readdirSync(parent).map((name) => join(parent, name)));

function inCase({ files = {} }, action) {
  mkdirSync(SHARES, { recursive: true });
  const before = entries();
  const onDisk = ([path, spec]) => [path.startsWith('//') ? join(SHARES, path) : path, spec];
  writeFiles('C:\\', Object.fromEntries(Object.entries(files).map(onDisk)));
  try {
    return action();
  } finally {
    for (const path of entries()) if (!before.includes(path)) rmSync(path, { recursive: true, maxRetries: 10 });
  }
}

/** A job with `commands` gives the result of each briefed command. Any other gives what its session captured. */
export default function runJobs(jobs) {
  return jobs.map(({ testCase, commands }) => {
    const options = { env: { ...process.env, ...testCase.env } };
    const runCommands = () => commands.map((args) => briefed(testCase.cwd, args, options));
    return inCase(testCase, commands ? runCommands : () => session(testCase));
  });
}
