// Lays a case out as the root of a bubblewrap sandbox: no network but its own loopback,
// no environment and no home or /etc but the case's own.
import { execFileSync, spawnSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { powerShellSetup } from './powershell.mjs';

export const HOME = '/home/dev';
const PATH = '/rig:/rig/no-claude:/usr/bin:/bin';
/** Holds a `claude` without a version, which hides any that this machine has in /usr/bin. */
const NO_CLAUDE = fileURLToPath(new URL('../../test/support/no-claude', import.meta.url));

export function bytesOf(spec) {
  if (typeof spec === 'string') return spec;
  if (Array.isArray(spec)) return Buffer.concat(spec.map((part) => Buffer.from(bytesOf(part))));
  if (spec.base64 !== undefined) return Buffer.from(spec.base64, 'base64');
  if (spec.json !== undefined) return JSON.stringify(spec.json);
  return Array.from({ length: spec.times }, (_, i) => spec.repeat.replaceAll('{n}', i + 1)).join('');
}

/** Writes the case's files and runs its `setup` lines. Returns the scratch folder, holding root/ and out/. */
export function layOut(testCase) {
  const dir = mkdtempSync(join(tmpdir(), 'case-'));
  const root = join(dir, 'root');
  for (const path of [HOME, testCase.cwd ?? '/repo']) mkdirSync(join(root, path), { recursive: true });
  // Made here, since bubblewrap 0.8 fails on `--symlink` when a root is entered a second time.
  for (const name of ['bin', 'lib', 'lib64']) symlinkSync(`usr/${name}`, join(root, name));
  mkdirSync(join(dir, 'out'));
  if (testCase.copy) cpSync(testCase.copy, join(root, 'repo'), { recursive: true, verbatimSymlinks: true });
  // PowerShell does not start for a user who has no name.
  const users = testCase.powershell && {
    '/etc/passwd': `dev:x:${process.getuid()}:${process.getgid()}::${HOME}:/bin/bash\n`,
  };
  for (const [path, spec] of Object.entries({ ...users, ...testCase.files })) {
    const target = join(root, path);
    mkdirSync(dirname(target), { recursive: true });
    if (spec.symlink) symlinkSync(spec.symlink, target);
    else writeFileSync(target, bytesOf(spec), { mode: spec[0] === '#' && spec[1] === '!' ? 0o755 : 0o644 });
  }
  for (const line of testCase.setup ?? []) {
    const run = inSandbox(dir, { cwd: '/' }, ['sh', '-ec', line]);
    if (run.status !== 0) throw new Error(`setup failed: ${line}\n${run.stderr}`);
  }
  return dir;
}

/** Runs `command` in the laid-out case. `mounts` maps a path inside to a read-only path outside. */
export function inSandbox(dir, testCase, command, mounts = {}) {
  const powerShell = testCase.powershell ? powerShellSetup(PATH) : {};
  const env = {
    HOME,
    PATH,
    GIT_AUTHOR_NAME: 'dev',
    GIT_AUTHOR_EMAIL: 'dev@example.com',
    GIT_COMMITTER_NAME: 'dev',
    GIT_COMMITTER_EMAIL: 'dev@example.com',
    ...powerShell.env,
    ...testCase.env,
  };
  const readOnly = {
    '/rig/node': realpathSync(process.execPath),
    '/rig/no-claude': NO_CLAUDE,
    ...powerShell.mounts,
    ...mounts,
  };
  return spawnSync(
    'bwrap',
    [
      '--unshare-all',
      '--die-with-parent',
      '--clearenv',
      '--bind',
      join(dir, 'root'),
      '/',
      '--bind',
      join(dir, 'out'),
      '/out',
      '--ro-bind',
      '/usr',
      '/usr',
      '--proc',
      '/proc',
      '--dev',
      '/dev',
      '--tmpfs',
      '/tmp',
      '--tmpfs',
      '/rig',
      ...Object.entries(readOnly).flatMap(([inside, outside]) => ['--ro-bind', outside, inside]),
      ...Object.entries(env).flatMap(([name, value]) => ['--setenv', name, value]),
      '--chdir',
      testCase.cwd ?? '/repo',
      ...command,
    ],
    { encoding: 'utf8', timeout: 170_000, maxBuffer: 1 << 28 },
  );
}

/** The published Claude Code binary of one version, installed from npm on first use. */
export function claudeCode(version) {
  return npmProgram(`@anthropic-ai/claude-code-linux-${process.arch}`, version, 'claude', 'claude-code');
}

/** A file of an npm package, which is installed in the temporary folder on first use. */
export function npmProgram(name, version, file, folder = name) {
  const prefix = join(tmpdir(), `${folder}-${version}`);
  const binary = join(prefix, 'node_modules', name, file);
  if (existsSync(binary)) return binary;
  // Another process may be installing too, so the folder gets its name only when it is complete.
  const staging = mkdtempSync(`${prefix}-`);
  try {
    execFileSync('npm', ['install', '--silent', '--ignore-scripts', '--prefix', staging, `${name}@${version}`], {
      stdio: 'inherit',
    });
    renameSync(staging, prefix);
  } catch (error) {
    if (existsSync(binary)) return binary;
    throw error.code === 'ENOTEMPTY' ? new Error(`${prefix} holds a broken install. Remove it.`) : error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return binary;
}
