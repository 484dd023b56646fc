import { spawnSync } from 'node:child_process';
import { beforeEach } from 'vitest';

const PROBES = {
  bash: ['--version'],
  bwrap: ['--unshare-all', '--ro-bind', '/', '/', 'true'],
  chromium: ['--version'],
  git: ['--version'],
  go: ['version'],
  mkfifo: ['--version'],
  script: ['--version'],
  'ssh-agent': ['-?'],
  'ssh-keygen': ['-?'],
};

/** Skips the tests of the enclosing block when a system program is missing, or fails them under CI=true. */
export function needs(program) {
  const { error, status } = spawnSync(program, PROBES[program]);
  const missing = error !== undefined || (program === 'bwrap' && status !== 0);
  beforeEach(({ skip }) => {
    if (program === 'bwrap' && process.platform !== 'linux') skip('the sandbox needs Linux');
    if (missing && process.env.CI === 'true') throw new Error(`${program} is missing, and CI must not skip tests`);
    if (missing) skip(`${program} is missing`);
  });
}

/** Skips the tests of the enclosing block on Windows, which has no such files or needs a privilege to make them. */
export function needsPosixFiles() {
  beforeEach(({ skip }) => {
    if (process.platform === 'win32') skip('it needs links, pipes or names that Windows lacks');
  });
}
