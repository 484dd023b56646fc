import { resolve } from 'node:path';
import type { Context } from './context.js';
import { isInside } from './paths.js';
import { isOn } from './settings/switches.js';

const BINARY_EXTENSIONS = `zip gz tgz tar bz2 xz 7z rar jar war class exe dll so dylib o a lib bin dat db sqlite wasm pyc
  node lockb woff woff2 ttf otf eot ico bmp tiff psd mp3 mp4 wav mov doc docx xls xlsx ppt pptx`;
const BINARY = new RegExp(`\\.(?:${BINARY_EXTENSIONS.replace(/\s+/g, '|')})$`, 'i');
const MEDIA = /\.(?:png|jpe?g|gif|webp|pdf)$/i;
/** A Read of a whole text file fails above this size. */
const MAX_READ_BYTES = 256 * 1024;

/** Why touching a file loads nothing. */
export type NoTrigger = 'outside' | 'binary' | 'denied' | 'disabled';

/** Whether Read refuses a file by its name. */
export function isBinary(path: string): boolean {
  return BINARY.test(path);
}

/** The flag or variable that stops all on-demand loads, if one does. */
export function lazySwitch(context: Context): Context['disabled'] {
  const by = 'CLAUDE_CODE_DISABLE_ATTACHMENTS';
  const variable = context.variable(by);
  return context.disabled ?? (isOn(variable) ? { by, source: variable?.source } : undefined);
}

/** The folders in which a touched file counts, as spelled and by their real paths. */
function workingFolders({ cwd, options, addDirs, settings, files }: Context): string[] {
  const configured = settings
    .filter(({ layer }) => layer !== 'project')
    .flatMap(({ data }) => [data.permissions?.additionalDirectories].flat())
    .flatMap((folder) => (typeof folder === 'string' ? [resolve(cwd, folder)] : []));
  return [cwd, options.cwd, ...addDirs, ...configured].flatMap((folder) => [folder, files.realPathSoFar(folder)]);
}

/** The path that a Read of `path` triggers loads by, or why it triggers none. */
export function triggerOf(context: Context, path: string): { path: string } | { none: NoTrigger } {
  const real = context.files.realPathSoFar(path);
  const folders = workingFolders(context);
  if (lazySwitch(context)) return { none: 'disabled' };
  if (![path, real].every((each) => folders.some((folder) => isInside(each, folder)))) return { none: 'outside' };
  if (context.denials.some(({ covers }) => covers(path) || covers(real))) return { none: 'denied' };
  if (isBinary(path)) return { none: 'binary' };
  return { path: !isInside(path, context.cwd) && isInside(real, context.cwd) ? real : path };
}

export function readSucceeds({ files }: Context, path: string): boolean {
  const stat = files.stat(path);
  return stat?.kind === 'file' && (stat.size <= MAX_READ_BYTES || MEDIA.test(path));
}
