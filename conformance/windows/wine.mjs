// Runs Node for Windows under Wine, in a bubblewrap sandbox with no network but its own loopback.
// Each machine is a scratch folder with its own drive C: and registry, so any number can run at once.
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

const PROGRAMS = join(tmpdir(), 'briefed-windows');
const PREFIX = join(PROGRAMS, 'prefix');
const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
/** Where the sandbox has the Wine prefix and its drive C:. */
const WINE_HOME = '/home/dev/.wine';
const DRIVE = `${WINE_HOME}/drive_c`;

export const isSetUp = () => existsSync(PREFIX);

/** Returns `folder`, which `fill` creates on first use. Another process may be creating it too. */
function createdOnce(folder, fill) {
  if (existsSync(folder)) return folder;
  const staging = mkdtempSync(`${folder}-`);
  try {
    fill(staging);
    renameSync(staging, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return folder;
}

/** The folder of the published claude.exe of one version, fetched from npm on first use. */
export function claudeFolder(version) {
  return createdOnce(join(PROGRAMS, `claude-${version}`), (cwd) => {
    const name = `@anthropic-ai/claude-code-win32-x64@${version}`;
    const archive = execFileSync('npm', ['pack', '--silent', name], { cwd, encoding: 'utf8' }).trim();
    execFileSync('tar', ['-xzf', archive, '--strip-components=1'], { cwd });
    rmSync(join(cwd, archive));
  });
}

/** The package's dependencies as npm installs them on Windows. With `dev`, the development dependencies too. */
export function windowsModules({ dev = false } = {}) {
  const lock = createHash('sha256').update(readFileSync(join(CHECKOUT, 'package-lock.json')));
  const folder = createdOnce(
    join(PROGRAMS, `modules-${dev ? 'dev-' : ''}${lock.digest('hex').slice(0, 12)}`),
    (cwd) => {
      for (const name of ['package.json', 'package-lock.json', '.npmrc']) cpSync(join(CHECKOUT, name), join(cwd, name));
      const flags = ['--silent', '--ignore-scripts', '--os=win32', '--cpu=x64', dev ? '--include=dev' : '--omit=dev'];
      execFileSync('npm', ['ci', ...flags], { cwd, stdio: 'inherit' });
    },
  );
  return join(folder, 'node_modules');
}

function emptyRoot() {
  const root = mkdtempSync(join(tmpdir(), 'wine-'));
  for (const folder of ['home/dev', 'etc']) mkdirSync(join(root, folder), { recursive: true });
  for (const name of ['bin', 'lib', 'lib64']) symlinkSync(`usr/${name}`, join(root, name));
  writeFileSync(join(root, 'etc/passwd'), 'dev:x:0:0::/home/dev:/bin/sh\n');
  writeFileSync(join(root, 'etc/hosts'), '127.0.0.1 localhost\n');
  return root;
}

/** Runs a Windows command line in the sandbox, and returns its status and all that it printed. */
function inWine(root, command, { mounts = {}, seconds = 170 } = {}) {
  const env = {
    HOME: '/home/dev',
    USER: 'dev',
    PATH: '/usr/lib/wine:/usr/bin',
    LANG: 'C.UTF-8',
    WINEDEBUG: '-all',
    // .NET needs mscoree, but with it a new prefix would wait for Mono to be downloaded.
    WINEDLLOVERRIDES: command[0] === 'wineboot' ? 'mscoree,mshtml=' : 'mshtml,winedbg.exe=',
    XDG_RUNTIME_DIR: '/tmp',
    WINEPATH: 'C:\\nodejs',
  };
  // Node under Wine cannot write to a Unix pipe, so its output goes through a file. Wine saves the registry as it stops.
  const script = `timeout ${seconds} wine64 "$@" </dev/null >/log 2>&1; status=$?; wineserver64 -k; wineserver64 -w; exit $status`;
  const { status, error, stderr } = spawnSync(
    'bwrap',
    [
      ...['--unshare-all', '--die-with-parent', '--clearenv', '--uid', '0', '--gid', '0', '--bind', root, '/'],
      ...['--ro-bind', join(PROGRAMS, 'wine/root/usr'), '/usr', '--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
      ...Object.entries(mounts).flatMap(([inside, outside]) => ['--ro-bind', realpathSync(outside), inside]),
      ...Object.entries(env).flatMap(([name, value]) => ['--setenv', name, value]),
      ...['--chdir', existsSync(join(root, DRIVE)) ? DRIVE : '/home/dev', 'sh', '-c', script, 'sh', ...command],
    ],
    { encoding: 'utf8' },
  );
  const log = existsSync(join(root, 'log')) ? readFileSync(join(root, 'log'), 'utf8') : `${error ?? stderr}`;
  return { status, log: log.replace(/^Fontconfig.*\n/gm, '') };
}

export function createPrefix() {
  createdOnce(PREFIX, (folder) => {
    const root = emptyRoot();
    try {
      const { status, log } = inWine(root, ['wineboot', '-i'], { seconds: 600 });
      if (status !== 0) throw new Error(`Wine did not start: ${log}`);
      renameSync(join(root, WINE_HOME), folder);
    } finally {
      rmSync(root, { recursive: true, force: true });
    }
  });
}

/** Creates a machine, and returns its scratch folder, which the caller removes. */
export function createMachine() {
  if (!isSetUp()) throw new Error('Wine is not set up. Run conformance/windows/setup.');
  const root = emptyRoot();
  const isShared = (path) => path === join(PREFIX, 'drive_c/windows');
  cpSync(PREFIX, join(root, WINE_HOME), {
    recursive: true,
    verbatimSymlinks: true,
    filter: (path) => !isShared(path),
  });
  return root;
}

/** Where a file such as `C:\work\a.txt` is on Linux. The names must be in the case that they have on disk. */
export function linuxPath(machine, windowsPath) {
  if (!/^c:[\\/]/i.test(windowsPath)) throw new Error(`${windowsPath} is not on drive C:.`);
  return join(machine, DRIVE, windowsPath.slice(3).replaceAll('\\', '/'));
}

/**
 * Calls the default export of `script`, an .mjs file of this checkout, with `input` in Node for Windows. Input and result go
 * through JSON. `mounts` maps more Windows paths to read-only Linux paths. Files and the registry last between calls.
 */
export function runScript(machine, script, input, { version, packageDir = CHECKOUT, mounts = {}, seconds } = {}) {
  const windowsMounts = {
    'C:/windows': join(PREFIX, 'drive_c/windows'),
    'C:/nodejs': join(PROGRAMS, 'node'),
    ...(version && { 'C:/rig': claudeFolder(version) }),
    'C:/briefed/package.json': join(packageDir, 'package.json'),
    'C:/briefed/dist': join(packageDir, 'dist'),
    'C:/briefed/node_modules': windowsModules(),
    'C:/briefed/conformance': join(CHECKOUT, 'conformance'),
    'C:/briefed/test': join(CHECKOUT, 'test'),
    ...mounts,
  };
  const out = linuxPath(machine, 'C:/out');
  rmSync(join(out, 'result.json'), { force: true });
  mkdirSync(out, { recursive: true });
  const path = relative(CHECKOUT, script instanceof URL ? fileURLToPath(script) : script);
  writeFileSync(join(out, 'call.json'), JSON.stringify({ script: `file:///C:/briefed/${path}`, input }));
  const { status, log } = inWine(machine, ['node.exe', 'C:\\briefed\\conformance\\windows\\call.mjs'], {
    mounts: Object.fromEntries(Object.entries(windowsMounts).map(([inside, from]) => [linuxPath('/', inside), from])),
    seconds,
  });
  if (!existsSync(join(out, 'result.json'))) throw new Error(`${path} ended with status ${status} under Wine:\n${log}`);
  return { result: JSON.parse(readFileSync(join(out, 'result.json'), 'utf8')).result, log };
}
