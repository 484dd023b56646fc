import { spawnSync } from 'node:child_process';
import { constants, copyFileSync, linkSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { removePath, renamePath } from '../base/disk.js';
import { findOnPath } from '../base/find-on-path.js';
import type { Env } from '../base/folders.js';
import { canRunBriefed, savedNodePath } from '../base/node-runtime.js';
import { withWriteError } from './settings-file.js';

const VERSION_MANAGER_PATH =
  /[\\/]\.?(?:nvm|nvs|fnm(?:_multishells)?|volta|asdf|mise|nodenv|nodebrew|proto|shims|envs|venv|node_modules|_npx)[\\/]/i;
const VERSIONED_PATH = /\d\.\d|[\\/@]v?\d+[\\/]|node(?:js)?[-_]?v?\d/i;

/** The Node on the PATH or of this process, if it is supported and its path survives an upgrade or a version switch. */
export function findStableNode(path: string | undefined): string | undefined {
  const found = findOnPath('node', path) ?? process.execPath;
  // A symlink may lead to a versioned folder, since Homebrew updates its links. Nothing updates a link into nvm's folder.
  const isTemporary =
    VERSION_MANAGER_PATH.test(found) || VERSIONED_PATH.test(found) || VERSION_MANAGER_PATH.test(realpathSync(found));
  return !isTemporary && canRunBriefed(found) ? found : undefined;
}

function isSameFile(a: string, b: string): boolean {
  const [first, second] = [a, b].map((path) => statSync(path, { throwIfNoEntry: false, bigint: true }));
  return first !== undefined && first.dev === second?.dev && first.ino === second.ino;
}

function linkOrCopy(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch {
    copyFileSync(from, to, constants.COPYFILE_FICLONE); // The file is on another disk, or belongs to another user.
  }
}

/**
 * Saves the running Node in the data folder, so that the hooks still run after a version manager has removed it.
 * Returns the path that entries should use. That is the original path if this Node needs libraries from its own folder.
 */
export function saveNode(data: string): string {
  const saved = savedNodePath(data);
  if (isSameFile(process.execPath, saved)) return saved;
  const staging = join(dirname(saved), `new-${process.pid}-${basename(saved)}`);
  return withWriteError(saved, () => {
    mkdirSync(dirname(saved), { recursive: true, mode: 0o700 });
    try {
      linkOrCopy(process.execPath, staging);
      if (!canRunBriefed(staging)) return process.execPath;
      renamePath(staging, saved);
      return saved;
    } finally {
      removePath(staging, { force: true });
    }
  });
}

/** The version that `claude --version` prints. Undefined if the program is missing or prints no version. */
export function installedClaudeCodeVersion(env: Env): string | undefined {
  const program = findOnPath('claude', env.PATH);
  if (!program) return undefined;
  // Windows starts npm's `.cmd` only through a shell.
  const shell = program.endsWith('.cmd');
  const { stdout } = spawnSync(shell ? `"${program}"` : program, ['--version'], {
    cwd: dirname(program),
    env,
    shell,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: 10_000,
  });
  return /^\d+\.\d+\.\d+/m.exec(stdout ?? '')?.[0];
}
