import { chmodSync, mkdtempSync, readdirSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { isExecutableFile, removePath } from '../../base/disk.js';
import { BriefedError, causeOf, invalidArgument } from '../../base/errors.js';
import { isInside } from '../../base/paths.js';
import type { LaunchContext } from '../../loader/launch-context.js';

const INTERRUPTS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Whether a path is inside the repository, which is untrusted. A repository that holds the home folder is the user's own. */
export function isControlledByRepository({ root, repository, home, files }: LaunchContext, path: string): boolean {
  return [root, repository?.main ?? root]
    .filter((folder) => !isInside(files.realPathSoFar(home), folder))
    .some((folder) => isInside(path, folder) || isInside(files.realPathSoFar(path), folder));
}

/** The folders on the PATH that are outside the repository. `npx` and `npm run` add folders that are inside it. */
export function trustedPathFolders(context: LaunchContext): string[] {
  return (context.machine.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !isControlledByRepository(context, resolve(folder)));
}

/** The user's Claude Code: the program that they name, or else the first on the PATH. */
export function findClaude(context: LaunchContext, named: string | undefined): string {
  if (named !== undefined) {
    const path = resolve(named);
    if (!isExecutableFile(path))
      throw invalidArgument(`${path} is not executable. Set --claude to the path of Claude Code.`);
    if (isControlledByRepository(context, path))
      throw new BriefedError('refused', `${path} belongs to the repository. Set --claude to a program outside it.`);
    return path;
  }
  const found = trustedPathFolders(context)
    .map((folder) => join(folder, process.platform === 'win32' ? 'claude.exe' : 'claude'))
    .find((path) => isExecutableFile(path) && !isControlledByRepository(context, path));
  if (found) return found;
  throw new BriefedError(
    'program-failed',
    'There is no claude on the PATH outside the repository. Install Claude Code, or name it with --claude.',
  );
}

/** Calls `use` with a private, empty folder, and removes the folder afterwards, even after an interrupt. */
export async function withScratchFolder<T>(use: (folder: string, signal: AbortSignal) => Promise<T>): Promise<T> {
  const folder = createScratchFolder();
  const interrupt = new AbortController();
  const stop = (): void => interrupt.abort();
  for (const name of INTERRUPTS) process.on(name, stop);
  try {
    return await use(folder, interrupt.signal);
  } finally {
    // The listeners stay until the folder is gone, so that a second Ctrl-C does not leave half of it behind.
    removeFolder(folder);
    for (const name of INTERRUPTS) process.off(name, stop);
  }
}

/** Removes a folder, even if a program has made parts of it read-only, as Go does with its modules. */
export function removeFolder(folder: string): void {
  const remove = (): void => removePath(folder, { recursive: true, force: true });
  try {
    remove();
  } catch {
    makeFoldersWritable(folder);
    remove();
  }
}

function makeFoldersWritable(folder: string): void {
  chmodSync(folder, 0o700);
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) makeFoldersWritable(join(folder, entry.name));
}

function createScratchFolder(): string {
  try {
    return realpathSync.native(mkdtempSync(join(tmpdir(), 'briefed-')));
  } catch (error) {
    const message = `Cannot create a folder in ${tmpdir()} (${causeOf(error)}). Set TMPDIR to a writable folder.`;
    throw new BriefedError('file-access', message);
  }
}
