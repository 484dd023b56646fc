import { basename, dirname, join, resolve } from 'node:path';
import { isInside, isWindowsPath } from '../base/paths.js';
import type { LaunchContext } from './launch-context.js';
import { isSwitchOn } from './settings/switches.js';
import { resolveImport } from './text/import-path.js';
import { isInWorkingFolder } from './windows-paths.js';

const BINARY_EXTENSIONS = `zip gz tgz tar bz2 xz 7z rar jar war class exe dll so dylib o a lib bin dat db sqlite wasm pyc
  node lockb woff woff2 ttf otf eot ico bmp tiff psd mp3 mp4 wav mov doc docx xls xlsx ppt pptx avi mkv webm wmv flv m4v
  mpeg mpg flac ogg aac m4a wma aiff opus tif z iso obj app msi deb rpm odt ods odp pyo ear rlib sqlite3 mdb idx ai eps
  sketch fig xd blend 3ds max swf fla data parquet heic avif dmg apk`;
const BINARY = new RegExp(`\\.(?:${BINARY_EXTENSIONS.replace(/\s+/g, '|')})$`, 'i');
/** The Read tool accepts these file types at any size if the content starts correctly. Invalid UTF-8 appears as U+FFFD. */
const MEDIA_SIGNATURES: [RegExp, RegExp][] = [
  [/\.(?:png|jpe?g|gif|webp)$/i, /^(?:\uFFFDPNG|\uFFFD{3}|GIF8|RIFF)/],
  [/\.pdf$/i, /^%PDF-/],
  [/\.ipynb$/i, /^\s*\{[\s\S]*"cells"/],
];
/** A Read of a whole text file fails above this size. */
const MAX_READ_BYTES = 256 * 1024;

/** Why touching a file loads nothing. */
export type NoTriggerReason = 'outside' | 'binary' | 'denied' | 'disabled';

/** The Read tool rejects files with these extensions, whatever their content. */
export function hasBinaryExtension(path: string): boolean {
  return BINARY.test(path);
}

/** The flag or variable that stops all on-demand loads, if one does. */
export function onDemandDisabledBy(context: LaunchContext): LaunchContext['disabled'] {
  const by = 'CLAUDE_CODE_DISABLE_ATTACHMENTS';
  const variable = context.variable(by);
  return context.disabled ?? (isSwitchOn(variable) ? { by, source: variable?.source } : undefined);
}

/** The folders in which a touched file can be a trigger, both as given and by their real paths. */
export function workingFolders({ cwd, options, addDirs, additionalDirectories, files, home }: LaunchContext): string[] {
  const configured = additionalDirectories.map((folder) => resolveImport(folder, cwd, home));
  return [cwd, options.cwd, ...addDirs, ...configured].flatMap((folder) => [folder, files.realPathSoFar(folder)]);
}

/** The file that the Read tool opens for a path as the model wrote it. */
export function resolveReadPath({ cwd, home }: LaunchContext, written: string): string {
  return isWindowsPath(cwd) ? resolveImport(written, cwd, home) : resolve(cwd, written);
}

/** The path that Claude Code uses as the trigger when the model reads `path`, or the reason why there is no trigger. */
export function resolveTrigger(context: LaunchContext, path: string): { path: string } | { none: NoTriggerReason } {
  const real = context.files.realPathSoFar(path);
  const folders = workingFolders(context);
  if (onDemandDisabledBy(context)) return { none: 'disabled' };
  if (![path, real].every((each) => folders.some((folder) => isInWorkingFolder(each, folder))))
    return { none: 'outside' };
  if (context.denials.some(({ covers }) => covers(path) || covers(real))) return { none: 'denied' };
  if (hasBinaryExtension(path)) return { none: 'binary' };
  // A symlinked folder that leads back into the project is resolved. A symlink to the file itself is not.
  const folder = context.files.realPathSoFar(dirname(path));
  return { path: !isInside(path, context.cwd) && isInside(folder, context.cwd) ? join(folder, basename(path)) : path };
}

export function readSucceeds({ files }: LaunchContext, path: string): boolean {
  const stat = files.stat(path);
  const start = MEDIA_SIGNATURES.find(([name]) => name.test(path))?.[1];
  return stat?.kind === 'file' && (start ? start.test(files.read(path) ?? '') : stat.size <= MAX_READ_BYTES);
}
