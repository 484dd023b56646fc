import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

const MANAGED =
  /[\\/]\.?(?:nvm|nvs|fnm(?:_multishells)?|volta|asdf|mise|nodenv|nodebrew|proto|shims|envs|venv|node_modules|_npx)[\\/]/i;
const VERSIONED = /\d\.\d|[\\/@]v?\d+[\\/]|node(?:js)?[-_]?v?\d/i;

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The first program of that name on a PATH. Relative folders are passed over, as a repository would fill them. */
export function onPath(name: string, path = ''): string | undefined {
  const names = process.platform === 'win32' ? [`${name}.exe`, `${name}.cmd`] : [name];
  const folders = path.split(delimiter).filter(isAbsolute);
  return folders.flatMap((folder) => names.map((each) => join(folder, each))).find(isProgram);
}

/** A name for Node that outlasts an upgrade. An absolute one also works where the client has a shorter PATH. */
export function stableNode(path: string | undefined): string {
  const found = onPath('node', path);
  if (!found) return process.execPath;
  // Homebrew's link leads to a versioned folder, but an upgrade moves the link along. Nothing moves one into nvm's.
  return MANAGED.test(found) || VERSIONED.test(found) || MANAGED.test(realpathSync(found)) ? 'node' : found;
}
