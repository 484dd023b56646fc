import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { beforeEach, TestRunner } from 'vitest';

const PROBES = {
  bash: ['--version'],
  bwrap: ['--unshare-all', '--ro-bind', '/', '/', 'true'],
  chromium: ['--version'],
  git: ['--version'],
  go: ['version'],
  mkfifo: ['--version'],
  nvim: ['--version'],
  openssl: ['version'],
  script: ['--version'],
  'ssh-agent': ['-?'],
  'ssh-keygen': ['-?'],
};

/** The tests use these as Debian packages them. */
const LINUX_ONLY = ['bwrap', 'chromium', 'go', 'nvim', 'script'];

/** Skips the tests of the enclosing block when a system program is missing, or fails them under CI=true. */
export function needs(program) {
  const { error, status } = spawnSync(program, PROBES[program]);
  const isSandbox = program === 'bwrap';
  needsThat(program, error === undefined && (!isSandbox || status === 0), { linuxOnly: LINUX_ONLY.includes(program) });
}

export const GOPATH = '/usr/share/gocode';

/** Go, and Debian's golang-golang-x-mod-dev, which .ci/run installs. */
export function needsSumdb() {
  needs('go');
  needsThat('golang.org/x/mod', existsSync(`${GOPATH}/src/golang.org/x/mod`), { linuxOnly: true });
}

export function needsThat(name, isThere, { linuxOnly }) {
  beforeEach(({ skip }) => {
    if (linuxOnly && process.platform !== 'linux') skip(`the tests with ${name} need Linux`);
    if (!isThere && process.env.CI === 'true') throw new Error(`${name} is missing, and CI must not skip tests`);
    if (!isThere) skip(`${name} is missing`);
  });
}

/** Runs a program that a test's set-up needs. Without it the running test is skipped, or fails under CI=true. */
export function runNeeded(program, args, options) {
  try {
    return execFileSync(program, args, options);
  } catch (error) {
    if (error.code === 'ENOENT' && process.env.CI !== 'true' && spawnSync(program, ['--version']).error)
      TestRunner.getCurrentTest()?.context.skip(`${program} is missing`);
    throw error;
  }
}

/** Skips the running test on Windows. */
export function skipOnWindows(reason) {
  if (process.platform === 'win32') TestRunner.getCurrentTest()?.context.skip(reason);
}

/** Skips the tests of the enclosing block on Windows, which has no such files or needs a privilege to make them. */
export function needsPosixFiles() {
  beforeEach(() => skipOnWindows('it needs links, pipes or names that Windows lacks'));
}
